//! The statistics of batch norm: a batch's, and their moving average.

use burn::tensor::DType;
use cubecl::prelude::*;

use super::array::Array;
use super::grid::{Columns, Grid, Matrix, launch, leads_column, load, own_column, own_rows};
use super::sums::{pair_totals, write_pair};
use crate::ops::Statistics;

/// Each channel's mean and biased variance. Both are measured from the first row, so that a large mean
/// cannot cancel the variance away.
pub fn moments(x: &Array, channels: usize) -> [Array; 2] {
    let columns = Columns::of(x, channels);
    let (pairs, origin) = (x.empty([columns.parts, 2, channels], DType::F32), x.empty([channels], DType::F32));
    launch!(
        moment_sums,
        columns.grid,
        columns.vector,
        x.arg(),
        origin.arg(),
        pairs.arg(),
        columns.matrix(),
        x.element()
    );

    let (parts, share) = (Columns::whole(x, columns.parts, channels), channels as f32 / x.len() as f32);
    let [mean, variance] = [(); 2].map(|()| origin.empty_like());
    let [origin, pairs] = [origin.arg(), pairs.arg()];
    launch!(finish_moments, parts.grid, parts.vector, origin, pairs, mean.arg(), variance.arg(), parts.matrix(), share);
    [mean, variance]
}

#[cube(launch)]
fn moment_sums<T: Float, N: Size>(
    x: &[Vector<T, N>],
    origins: &mut [Vector<f32, N>],
    pairs: &mut [Vector<f32, N>],
    matrix: &Matrix,
    #[define(T)] _element: ElemType,
) {
    let column = own_column(matrix);
    let origin = load::<T, N>(x, column);
    let mut plain = Vector::<f32, N>::new(0.0);
    let mut squared = Vector::<f32, N>::new(0.0);
    let (start, end, step) = own_rows(matrix);
    for row in range_stepped(start, end, step) {
        let distance = load::<T, N>(x, row * matrix.width + column) - origin;
        plain += distance;
        squared += distance * distance;
    }
    write_pair::<N>(pairs, matrix, plain, squared);
    if CUBE_POS_Y == 0 && leads_column(matrix) {
        origins[column] = origin;
    }
}

#[cube(launch)]
fn finish_moments<N: Size>(
    origins: &[Vector<f32, N>],
    pairs: &[Vector<f32, N>],
    mean: &mut [Vector<f32, N>],
    variance: &mut [Vector<f32, N>],
    matrix: &Matrix,
    share: f32,
) {
    let (plain, squared) = pair_totals::<N>(pairs, matrix);
    if leads_column(matrix) {
        let column = own_column(matrix);
        let distance = plain * Vector::new(share);
        mean[column] = origins[column] + distance;
        variance[column] = squared * Vector::new(share) - distance * distance;
    }
}

pub fn moving_average(running: Statistics, seen: Statistics, momentum: f64, correction: f64) -> Statistics {
    let old = [running.mean, running.variance, seen.mean, seen.variance].map(Array::of);
    let ([mean, variance], channels) = ([(); 2].map(|()| old[0].empty_like()), old[0].len());
    let [old_mean, old_variance, seen_mean, seen_variance] = old.each_ref().map(Array::arg);
    launch!(
        move_statistics,
        Grid::flat(&mean, channels),
        old_mean,
        old_variance,
        seen_mean,
        seen_variance,
        mean.arg(),
        variance.arg(),
        channels,
        momentum as f32,
        correction as f32,
    );
    Statistics { mean: mean.into_tensor(), variance: variance.into_tensor() }
}

#[cube(launch)]
fn move_statistics(
    old_mean: &[f32],
    old_variance: &[f32],
    seen_mean: &[f32],
    seen_variance: &[f32],
    mean: &mut [f32],
    variance: &mut [f32],
    channels: usize,
    momentum: f32,
    correction: f32,
) {
    let channel = ABSOLUTE_POS;
    if channel < channels {
        mean[channel] = old_mean[channel] * (1.0 - momentum) + seen_mean[channel] * momentum;
        variance[channel] = old_variance[channel] * (1.0 - momentum) + seen_variance[channel] * correction * momentum;
    }
}
