//! GELU, dropout and the residual sum.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use burn::tensor::{DType, Tensor};
use cubecl::prelude::*;

use super::array::Array;
use super::call::Call;
use super::grid::{Grid, launch, load};
use super::mask::{Mask, dropped, mask_arg};
use crate::ops::DropMask;

/// The standard normal's density at zero.
const PEAK: f32 = 0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2;

/// Launches a kernel with a unit for each vector of `$x`. Its arguments are the arrays, their length, and the rest.
macro_rules! launch_on_each {
    ($kernel:ident, $x:expr, [$($array:expr),*] $(, $rest:expr)*) => {{
        let vector = $x.vector_size($x.len());
        let units = $x.len() / vector;
        launch!($kernel, Grid::flat(&$x, units), vector, $($array.arg(),)* units $(, $rest)*)
    }};
}

pub fn gelu<const D: usize>(x: Tensor<D>, mask: Option<DropMask>) -> Tensor<D> {
    let (call, [x]) = Call::begin([x.into()]);
    let y = x.empty_like();
    launch_on_each!(gelu_forward, x, [x, y], mask_arg(mask), x.element());
    call.finish(y, move |dy, _| {
        let dx = x.empty_like();
        launch_on_each!(gelu_backward, x, [x, dy, dx], mask_arg(mask), x.element());
        [Some(dx)]
    })
}

/// The standard normal's distribution function.
#[cube]
fn cumulative<N: Size>(x: Vector<f32, N>) -> Vector<f32, N> {
    ((x * Vector::new(FRAC_1_SQRT_2)).erf() + Vector::new(1.0f32)) * Vector::new(0.5f32)
}

#[cube(launch)]
fn gelu_forward<T: Float, N: Size>(
    x: &[Vector<T, N>],
    y: &mut [Vector<T, N>],
    units: usize,
    mask: &Mask,
    #[define(T)] _element: ElemType,
) {
    if ABSOLUTE_POS < units {
        let input = load::<T, N>(x, ABSOLUTE_POS);
        y[ABSOLUTE_POS] = Vector::cast_from(dropped::<N>(input * cumulative::<N>(input), mask, ABSOLUTE_POS));
    }
}

#[cube(launch)]
fn gelu_backward<T: Float, N: Size>(
    x: &[Vector<T, N>],
    dy: &[Vector<T, N>],
    dx: &mut [Vector<T, N>],
    units: usize,
    mask: &Mask,
    #[define(T)] _element: ElemType,
) {
    if ABSOLUTE_POS < units {
        let input = load::<T, N>(x, ABSOLUTE_POS);
        let density = (input * input * Vector::new(-0.5f32)).exp() * Vector::new(PEAK);
        let gradient = load::<T, N>(dy, ABSOLUTE_POS) * (cumulative::<N>(input) + input * density);
        dx[ABSOLUTE_POS] = Vector::cast_from(dropped::<N>(gradient, mask, ABSOLUTE_POS));
    }
}

pub fn dropout<const D: usize>(x: Tensor<D>, mask: DropMask) -> Tensor<D> {
    let (call, [x]) = Call::begin([x.into()]);
    call.finish(masked(&x, Some(mask), x.dtype()), move |dy, _| [Some(masked(&dy, Some(mask), dy.dtype()))])
}

fn masked(x: &Array, mask: Option<DropMask>, result: DType) -> Array {
    if mask.is_none() && x.dtype() == result {
        return x.clone();
    }
    let y = x.empty(x.shape(), result);
    launch_on_each!(drop_elements, *x, [x, y], mask_arg(mask), [x.element(), y.element()]);
    y
}

#[cube(launch)]
fn drop_elements<T: Float, R: Float, N: Size>(
    x: &[Vector<T, N>],
    y: &mut [Vector<R, N>],
    units: usize,
    mask: &Mask,
    #[define(T, R)] _elements: [ElemType; 2],
) {
    if ABSOLUTE_POS < units {
        y[ABSOLUTE_POS] = Vector::cast_from(dropped::<N>(load::<T, N>(x, ABSOLUTE_POS), mask, ABSOLUTE_POS));
    }
}

pub fn residual<const D: usize>(x: Tensor<D>, branch: Tensor<D>, mask: Option<DropMask>) -> Tensor<D> {
    let (call, [x, branch]) = Call::begin([x.into(), branch.into()]);
    let (y, stored) = (x.empty_like(), branch.dtype());
    launch_on_each!(add_branch, x, [x, branch, y], mask_arg(mask), branch.element());
    call.finish(y, move |dy, [_, wants_branch]| {
        let d_branch = wants_branch.then(|| masked(&dy, mask, stored));
        [Some(dy), d_branch]
    })
}

#[cube(launch)]
fn add_branch<T: Float, N: Size>(
    x: &[Vector<f32, N>],
    branch: &[Vector<T, N>],
    y: &mut [Vector<f32, N>],
    units: usize,
    mask: &Mask,
    #[define(T)] _element: ElemType,
) {
    if ABSOLUTE_POS < units {
        y[ABSOLUTE_POS] = x[ABSOLUTE_POS] + dropped::<N>(load::<T, N>(branch, ABSOLUTE_POS), mask, ABSOLUTE_POS);
    }
}
