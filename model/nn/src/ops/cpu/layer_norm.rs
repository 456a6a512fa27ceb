//! Layer norm, one row at a time while it is in cache.

use burn::tensor::Tensor;

use super::call::{Buffer, Call};
use super::simd::{dot, par_fill, par_fill_and_sum, sum, vectorised};
use crate::ops::NORM_EPSILON;

pub fn layer_norm<const D: usize>(x: Tensor<D>, gamma: Tensor<1>, beta: Tensor<1>) -> Tensor<D> {
    let (shape, [width]) = (x.dims(), gamma.dims());
    let (call, [x, gamma, beta]) = Call::begin([x.into(), gamma.into(), beta.into()]);
    let rows = x.len() / width;

    let y = par_fill(rows, width, |y, range| {
        let (gamma, beta) = (&gamma[..width], &beta[..width]);
        vectorised!(for (y, x) in y.chunks_exact_mut(width).zip(x[range].chunks_exact(width)) {
            standardise(y, x);
            for i in 0..width {
                y[i] = y[i] * gamma[i] + beta[i];
            }
        });
    });
    call.finish(Buffer::new(y, shape), move |dy, _| {
        let (dx, mut d_gamma) = par_fill_and_sum(rows, width, 2 * width, |dx, range, sums| {
            let (d_gamma, d_beta) = sums.split_at_mut(width);
            let (gamma, d_beta) = (&gamma[..width], &mut d_beta[..width]);
            let mut standard = vec![0.0; width];
            let by_row = x[range.clone()].chunks_exact(width).zip(dy[range].chunks_exact(width));
            vectorised!(for (dx, (x, dy)) in dx.chunks_exact_mut(width).zip(by_row) {
                let inverse_deviation = standardise(&mut standard, x);
                let standard = &standard[..width];
                for i in 0..width {
                    d_gamma[i] += dy[i] * standard[i];
                    d_beta[i] += dy[i];
                    dx[i] = dy[i] * gamma[i];
                }
                let (offset, slope) = (sum(dx) / width as f32, dot(dx, standard) / width as f32);
                for i in 0..width {
                    dx[i] = inverse_deviation * (dx[i] - offset - slope * standard[i]);
                }
            });
        });
        let d_beta = d_gamma.split_off(width);
        [Some(dx), Some(d_gamma), Some(d_beta)]
    })
}

/// Writes `x` with mean 0 and variance 1, and gives the factor that it was scaled by.
#[inline(always)]
fn standardise(target: &mut [f32], x: &[f32]) -> f32 {
    let mean = sum(x) / x.len() as f32;
    for (target, x) in target.iter_mut().zip(x) {
        *target = x - mean;
    }
    let inverse_deviation = (dot(target, target) / x.len() as f32 + NORM_EPSILON as f32).sqrt().recip();
    for target in target.iter_mut() {
        *target *= inverse_deviation;
    }
    inverse_deviation
}
