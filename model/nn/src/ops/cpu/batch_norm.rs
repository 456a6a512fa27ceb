//! Batch norm, the residual addition, ReLU and dropout in two passes forward and two back.

use burn::tensor::{Device, Tensor};

use super::call::{Buffer, Call, Input};
use super::elementwise::drop_in_place;
use super::simd::{add_product, add_scaled, par_fill, par_fill_and_sum, par_sum, vectorised};
use crate::ops::{Activation, NORM_EPSILON, Statistics};
use crate::tensors::{floats, to_host};

pub fn batch_norm(
    x: Tensor<3>,
    gamma: Tensor<1>,
    beta: Tensor<1>,
    fixed: Option<Statistics>,
    skip: Option<Tensor<3>>,
    activation: Activation,
) -> (Tensor<3>, Statistics) {
    let shape @ [boards, squares, channels] = x.dims();
    let (rows, has_skip, learns) = (boards * squares, skip.is_some(), fixed.is_none());
    let x = Input::from(x);
    let skip = skip.map_or(x.clone(), Input::from);
    let (call, [x, gamma, beta, skip]) = Call::begin([x, gamma.into(), beta.into(), skip]);

    let [mean, variance] = match fixed {
        Some(Statistics { mean, variance }) => [to_host(mean), to_host(variance)],
        None => moments(&x, channels),
    };
    let (inverse_deviation, scale) = affine_of(&gamma, &variance);
    let [mean_tensor, variance] = [mean.clone(), variance].map(|values| floats(values, [channels], &Device::flex()));

    let y = par_fill(rows, channels, |y, range| {
        let (x, skip) = (&x[range.clone()], &skip[range.clone()]);
        vectorised!({
            for (y, x) in y.chunks_exact_mut(channels).zip(x.chunks_exact(channels)) {
                affine(y, x, &mean, &scale, &beta);
            }
            if has_skip {
                add_scaled(y, 1.0, skip);
            }
            activate(y, range.start, activation);
        });
    });
    let y = Buffer::new(y, shape);

    let output = call.finish(y.clone(), move |dy, _| {
        // A positive output shows that both ReLU and dropout let the element through.
        let (floor, gain) = match activation {
            Activation::Identity => (f32::NEG_INFINITY, 1.0),
            Activation::Relu(mask) => (0.0, mask.map_or(1.0, |mask| mask.scale())),
        };
        // Each sum needs only this gradient and `x`, and it is the skip connection's as it stands.
        let (gradient, mut d_beta) = par_fill_and_sum(rows, channels, 2 * channels, |gradient, range, sums| {
            vectorised!({
                let_through(gradient, &y[range.clone()], &dy[range.clone()], floor, gain);
                let (plain, centred) = sums.split_at_mut(channels);
                for (gradient, x) in gradient.chunks_exact(channels).zip(x[range].chunks_exact(channels)) {
                    add_sums(plain, centred, gradient, x, &mean);
                }
            });
        });
        let mut d_gamma = d_beta.split_off(channels);
        d_gamma.iter_mut().zip(&inverse_deviation).for_each(|(sum, inverse)| *sum *= inverse);

        // Each element also moves the batch's mean and variance, unless those are fixed.
        let share = if learns { (rows as f32).recip() } else { 0.0 };
        let offset: Vec<f32> = (0..channels).map(|c| -scale[c] * d_beta[c] * share).collect();
        let slope: Vec<f32> = (0..channels).map(|c| -scale[c] * d_gamma[c] * inverse_deviation[c] * share).collect();
        let dx = par_fill(rows, channels, |dx, range| {
            let by_row = x[range.clone()].chunks_exact(channels).zip(gradient[range].chunks_exact(channels));
            vectorised!(for (dx, (x, gradient)) in dx.chunks_exact_mut(channels).zip(by_row) {
                affine(dx, x, &mean, &slope, &offset);
                add_product(dx, &scale, gradient);
            });
        });
        let d_skip = has_skip.then_some(gradient);
        [Some(dx), Some(d_gamma), Some(d_beta), d_skip]
    });
    (output, Statistics { mean: mean_tensor, variance })
}

/// Each channel's inverse deviation, and that times its gamma.
pub(super) fn affine_of(gamma: &[f32], variance: &[f32]) -> (Vec<f32>, Vec<f32>) {
    let inverse_deviation: Vec<f32> = variance.iter().map(|&v| (v + NORM_EPSILON as f32).sqrt().recip()).collect();
    let scale = gamma.iter().zip(&inverse_deviation).map(|(gamma, inverse)| gamma * inverse).collect();
    (inverse_deviation, scale)
}

/// Each channel's mean and biased variance.
fn moments(x: &[f32], channels: usize) -> [Vec<f32>; 2] {
    let rows = x.len() / channels;
    // Measured from the first board's mean, so that a large mean cannot cancel the variance away.
    let mut origin = vec![0.0; channels];
    x.chunks(channels).take(64).for_each(|row| add_scaled(&mut origin, 1.0 / 64.0, row));
    let sums = par_sum(rows / 64, 64 * channels, 2 * channels, |range, sums| {
        // Board by board, as one long sum of nearly equal terms would round them all one way.
        let mut of_board = vec![0.0; 2 * channels];
        vectorised!(for board in x[range].chunks_exact(64 * channels) {
            of_board.fill(0.0);
            let (plain, squared) = of_board.split_at_mut(channels);
            for row in board.chunks_exact(channels) {
                add_moments(plain, squared, row, &origin);
            }
            add_scaled(sums, 1.0, &of_board);
        });
    });
    let mean_of = |index: usize| sums[index] / rows as f32;
    [
        (0..channels).map(|c| origin[c] + mean_of(c)).collect(),
        (0..channels).map(|c| mean_of(channels + c) - mean_of(c).powi(2)).collect(),
    ]
}

// The inner loops are functions, since only a function's arguments tell the compiler that slices
// do not overlap. Written in place, they are not vectorised.

#[inline(always)]
fn affine(y: &mut [f32], x: &[f32], mean: &[f32], scale: &[f32], shift: &[f32]) {
    for ((((y, x), mean), scale), shift) in y.iter_mut().zip(x).zip(mean).zip(scale).zip(shift) {
        *y = (x - mean) * scale + shift;
    }
}

#[inline(always)]
fn add_moments(plain: &mut [f32], squared: &mut [f32], x: &[f32], origin: &[f32]) {
    for (((plain, squared), x), origin) in plain.iter_mut().zip(squared).zip(x).zip(origin) {
        *plain += x - origin;
        *squared += (x - origin) * (x - origin);
    }
}

#[inline(always)]
fn add_sums(plain: &mut [f32], centred: &mut [f32], gradient: &[f32], x: &[f32], mean: &[f32]) {
    for ((((plain, centred), gradient), x), mean) in plain.iter_mut().zip(centred).zip(gradient).zip(x).zip(mean) {
        *plain += gradient;
        *centred += gradient * (x - mean);
    }
}

#[inline(always)]
fn let_through(gradient: &mut [f32], y: &[f32], dy: &[f32], floor: f32, gain: f32) {
    for ((gradient, &y), &dy) in gradient.iter_mut().zip(y).zip(dy) {
        *gradient = dy * if y > floor { gain } else { 0.0 };
    }
}

#[inline(always)]
pub(super) fn activate(y: &mut [f32], first_index: usize, activation: Activation) {
    let Activation::Relu(mask) = activation else { return };
    for value in y.iter_mut() {
        // `max` would hide a NaN from the loss, and an `if` becomes a slow masked store.
        *value *= f32::from(*value > 0.0);
    }
    drop_in_place(y, first_index, mask);
}
