//! GELU and dropout.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use burn::tensor::Tensor;

use super::call::{Buffer, Call};
use super::simd::{exp_of_negative, par_fill, polynomial, vectorised};
use crate::ops::DropMask;

pub fn gelu<const D: usize>(x: Tensor<D>) -> Tensor<D> {
    let shape = x.dims();
    let (call, [x]) = Call::begin([x.into()]);
    let y = par_fill(x.len(), 1, |y, range| {
        vectorised!(for (y, &x) in y.iter_mut().zip(&x[range]) {
            *y = x * normal(x).0;
        });
    });
    call.finish(Buffer::new(y, shape), move |dy, _| {
        [Some(par_fill(x.len(), 1, |dx, range| {
            vectorised!(for ((dx, &x), dy) in dx.iter_mut().zip(&x[range.clone()]).zip(&dy[range]) {
                let (cumulative, density) = normal(x);
                *dx = dy * (cumulative + x * density);
            });
        }))]
    })
}

/// The standard normal's distribution function, to 1e-7, and its density (Abramowitz and Stegun,
/// formula 7.1.26).
#[inline(always)]
fn normal(x: f32) -> (f32, f32) {
    let bell = exp_of_negative(-0.5 * x * x);
    let t = (1.0 + 0.327_591_1 * FRAC_1_SQRT_2 * x.abs()).recip();
    let tail = 0.5 * bell * t * polynomial(t, [1.061_405_4, -1.453_152, 1.421_413_7, -0.284_496_74, 0.254_829_6]);
    (if x < 0.0 { tail } else { 1.0 - tail }, bell * (0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2))
}

pub fn dropout<const D: usize>(x: Tensor<D>, mask: DropMask) -> Tensor<D> {
    let masked = move |values: &[f32]| {
        par_fill(values.len(), 1, |target, range| {
            let first = range.start;
            vectorised!(for (offset, (target, value)) in target.iter_mut().zip(&values[range]).enumerate() {
                *target = value * mask.factor(first + offset);
            });
        })
    };
    let shape = x.dims();
    let (call, [x]) = Call::begin([x.into()]);
    call.finish(Buffer::new(masked(&x), shape), move |dy, _| [Some(masked(dy))])
}
