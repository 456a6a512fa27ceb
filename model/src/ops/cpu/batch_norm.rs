//! Batch norm, the residual addition, ReLU and dropout in two passes forward and two back.

use burn::tensor::{Device, Tensor};

use super::call::{Buffer, Call, Input};
use super::simd::{add_scaled, par_fill, par_sum, vectorised};
use crate::inputs::{floats, to_host};
use crate::ops::{Activation, NORM_EPSILON, Statistics};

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
    let inverse_deviation: Vec<f32> =
        variance.iter().map(|&v| (v + NORM_EPSILON as f32).sqrt().recip()).collect();
    let scale: Vec<f32> =
        gamma.iter().zip(&inverse_deviation).map(|(gamma, inverse)| gamma * inverse).collect();
    let [mean_tensor, variance] =
        [mean.clone(), variance].map(|values| floats(values, [channels], &Device::flex()));

    let y = par_fill(rows, channels, |y, range| {
        let (mean, scale, beta) = (&mean[..channels], &scale[..channels], &beta[..channels]);
        let (x, skip) = (&x[range.clone()], &skip[range.clone()]);
        vectorised!({
            for (y, x) in y.chunks_exact_mut(channels).zip(x.chunks_exact(channels)) {
                for c in 0..channels {
                    y[c] = (x[c] - mean[c]) * scale[c] + beta[c];
                }
            }
            if has_skip {
                add_scaled(y, 1.0, skip);
            }
            activate(y, range.start, activation);
        });
    });
    let y = Buffer::new(y, shape);

    let output = call.finish(y.clone(), move |dy, [.., wants_skip]| {
        // A positive output shows that both ReLU and dropout let the element through.
        let (floor, gain) = match activation {
            Activation::Identity => (f32::NEG_INFINITY, 1.0),
            Activation::Relu(mask) => (0.0, mask.map_or(1.0, |mask| mask.scale())),
        };
        let through = |y: f32, dy: f32| if y > floor { dy * gain } else { 0.0 };
        let by_row = |range: std::ops::Range<usize>| {
            let [x, y, dy] =
                [&*x, &*y, dy].map(|values| values[range.clone()].chunks_exact(channels));
            x.zip(y).zip(dy)
        };

        let mut d_beta = par_sum(rows, channels, 2 * channels, |range, sums| {
            let (plain, centred) = sums.split_at_mut(channels);
            let (mean, centred) = (&mean[..channels], &mut centred[..channels]);
            vectorised!(for ((x, y), dy) in by_row(range) {
                for c in 0..channels {
                    let gradient = through(y[c], dy[c]);
                    plain[c] += gradient;
                    centred[c] += gradient * (x[c] - mean[c]);
                }
            });
        });
        let mut d_gamma = d_beta.split_off(channels);
        d_gamma.iter_mut().zip(&inverse_deviation).for_each(|(sum, inverse)| *sum *= inverse);

        // Each element also moves the batch's mean and variance, unless those are fixed.
        let share = if learns { (rows as f32).recip() } else { 0.0 };
        let offset: Vec<f32> = d_beta.iter().map(|sum| sum * share).collect();
        let slope: Vec<f32> = d_gamma
            .iter()
            .zip(&inverse_deviation)
            .map(|(sum, inverse)| sum * inverse * share)
            .collect();
        let dx = par_fill(rows, channels, |dx, range| {
            let [mean, scale, offset, slope] =
                [&mean, &scale, &offset, &slope].map(|values| &values[..channels]);
            vectorised!(
                for (dx, ((x, y), dy)) in dx.chunks_exact_mut(channels).zip(by_row(range)) {
                    for c in 0..channels {
                        dx[c] = scale[c]
                            * (through(y[c], dy[c]) - offset[c] - slope[c] * (x[c] - mean[c]));
                    }
                }
            );
        });
        let d_skip = (has_skip && wants_skip).then(|| {
            par_fill(rows, channels, |d_skip, range| {
                vectorised!(for ((d_skip, &y), &dy) in
                    d_skip.iter_mut().zip(&y[range.clone()]).zip(&dy[range])
                {
                    *d_skip = through(y, dy);
                });
            })
        });
        [Some(dx), Some(d_gamma), Some(d_beta), d_skip]
    });
    (output, Statistics { mean: mean_tensor, variance })
}

/// Each channel's mean and biased variance.
fn moments(x: &[f32], channels: usize) -> [Vec<f32>; 2] {
    let rows = x.len() / channels;
    // Measured from the first board's mean, so that a large mean cannot cancel the variance away.
    let mut origin = vec![0.0; channels];
    x.chunks(channels).take(64).for_each(|row| add_scaled(&mut origin, 1.0 / 64.0, row));
    let sums = par_sum(rows, channels, 2 * channels, |range, sums| {
        let (plain, squared) = sums.split_at_mut(channels);
        let (origin, squared) = (&origin[..channels], &mut squared[..channels]);
        vectorised!(for row in x[range].chunks_exact(channels) {
            for c in 0..channels {
                let distance = row[c] - origin[c];
                plain[c] += distance;
                squared[c] += distance * distance;
            }
        });
    });
    let mean_of = |index: usize| sums[index] / rows as f32;
    [
        (0..channels).map(|c| origin[c] + mean_of(c)).collect(),
        (0..channels).map(|c| mean_of(channels + c) - mean_of(c).powi(2)).collect(),
    ]
}

#[inline(always)]
fn activate(y: &mut [f32], first_index: usize, activation: Activation) {
    let Activation::Relu(mask) = activation else { return };
    for value in y.iter_mut() {
        // Not `max`, which would turn a NaN into zero and hide it from the loss.
        *value = if *value < 0.0 { 0.0 } else { *value };
    }
    if let Some(mask) = mask {
        for (offset, value) in y.iter_mut().enumerate() {
            *value *= mask.factor(first_index + offset);
        }
    }
}
