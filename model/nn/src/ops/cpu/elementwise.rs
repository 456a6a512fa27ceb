//! GELU, dropout and the residual sum.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use burn::tensor::Tensor;

use super::call::{Buffer, Call};
use super::simd::{add_scaled, exp_of_negative, par_fill, polynomial, vectorised};
use crate::ops::DropMask;

pub fn gelu<const D: usize>(x: Tensor<D>, mask: Option<DropMask>) -> Tensor<D> {
    let shape = x.dims();
    let (call, [x]) = Call::begin([x.into()]);
    let y = par_fill(x.len(), 1, |y, range| {
        vectorised!({
            for (y, &x) in y.iter_mut().zip(&x[range.clone()]) {
                *y = x * normal(x).0;
            }
            drop_in_place(y, range.start, mask);
        });
    });
    call.finish(Buffer::new(y, shape), move |dy, _| {
        [Some(par_fill(x.len(), 1, |dx, range| {
            vectorised!({
                for ((dx, &x), dy) in dx.iter_mut().zip(&x[range.clone()]).zip(&dy[range.clone()]) {
                    let (cumulative, density) = normal(x);
                    *dx = dy * (cumulative + x * density);
                }
                drop_in_place(dx, range.start, mask);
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
    let shape = x.dims();
    let (call, [x]) = Call::begin([x.into()]);
    call.finish(Buffer::new(dropped(&x, Some(mask)), shape), move |dy, _| [Some(dropped(dy, Some(mask)))])
}

pub fn residual<const D: usize>(x: Tensor<D>, branch: Tensor<D>, mask: Option<DropMask>) -> Tensor<D> {
    let shape = x.dims();
    let (call, [x, branch]) = Call::begin([x.into(), branch.into()]);
    let y = par_fill(x.len(), 1, |y, range| {
        y.copy_from_slice(&branch[range.clone()]);
        vectorised!({
            drop_in_place(y, range.start, mask);
            add_scaled(y, 1.0, &x[range]);
        });
    });
    call.finish(Buffer::new(y, shape), move |dy, [wants_x, wants_branch]| {
        [wants_x.then(|| dropped(dy, None)), wants_branch.then(|| dropped(dy, mask))]
    })
}

fn dropped(values: &[f32], mask: Option<DropMask>) -> Vec<f32> {
    par_fill(values.len(), 1, |target, range| {
        target.copy_from_slice(&values[range.clone()]);
        vectorised!(drop_in_place(target, range.start, mask));
    })
}

#[inline(always)]
pub(super) fn drop_in_place(values: &mut [f32], first_index: usize, mask: Option<DropMask>) {
    let Some(mask) = mask else { return };
    for (offset, value) in values.iter_mut().enumerate() {
        *value *= mask.factor(first_index + offset);
    }
}
