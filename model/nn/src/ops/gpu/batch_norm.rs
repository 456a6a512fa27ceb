//! Batch norm, the residual addition, ReLU and dropout in two passes forward and two back.
//!
//! No mask is stored. Without a skip, the backward pass works out again from `x` what was let through. With
//! one, it reads that from the output, which the next layer keeps anyway.

use burn::tensor::{DType, Tensor};
use cubecl::prelude::*;

use super::array::Array;
use super::call::{Call, Input};
use super::grid::{Columns, Matrix, launch, load, own_column, own_rows};
use super::mask::{Mask, dropped, mask_arg};
use super::statistics::moments;
use super::sums::{sums_of_pairs, write_pair};
use crate::ops::{Activation, NORM_EPSILON, Statistics};

const EPSILON: f32 = NORM_EPSILON as f32;

pub fn batch_norm(
    x: Tensor<3>,
    gamma: Tensor<1>,
    beta: Tensor<1>,
    fixed: Option<Statistics>,
    skip: Option<Tensor<3>>,
    activation: Activation,
) -> (Tensor<3>, Statistics) {
    let [boards, squares, channels] = x.dims();
    let (has_skip, learns, x) = (skip.is_some(), fixed.is_none(), Input::from(x));
    let skip = skip.map_or(x.clone(), Input::from);
    let (call, [x, gamma, beta, skip]) = Call::begin([x, gamma.into(), beta.into(), skip]);
    let [mean, variance] = match fixed {
        Some(Statistics { mean, variance }) => [mean, variance].map(Array::of),
        None => moments(&x, channels),
    };
    let used = Statistics { mean: mean.clone().into_tensor(), variance: variance.clone().into_tensor() };
    let norm = Norm { x, mean, variance, gamma, beta, channels };

    let y = norm.forward(has_skip.then_some(&skip), activation);
    let kept = has_skip.then(|| y.clone());
    // Each element also moves the batch's mean and variance, unless those are fixed.
    let share = if learns { ((boards * squares) as f32).recip() } else { 0.0 };
    let output = call.finish(y, move |dy, _| {
        let d_skip = has_skip.then(|| dy.empty_like());
        let [d_beta, d_gamma] = norm.gradient_sums(&dy, kept.as_ref().zip(d_skip.as_ref()), activation);
        // The skip's gradient has been through the activation already.
        let (dy, activation) = d_skip.clone().map_or((dy, activation), |passed| (passed, Activation::Identity));
        [Some(norm.input_gradient(&dy, [&d_beta, &d_gamma], share, activation)), Some(d_gamma), Some(d_beta), d_skip]
    });
    (output, used)
}

struct Norm {
    x: Array,
    mean: Array,
    variance: Array,
    gamma: Array,
    beta: Array,
    channels: usize,
}

/// Launches a kernel whose arguments begin with the norm's arrays, and end with the activation.
macro_rules! launch_on_norm {
    ($kernel:ident, $norm:expr, $columns:expr, $activation:expr $(, $argument:expr)*) => {{
        let (Norm { x, mean, variance, gamma, beta, .. }, columns) = ($norm, &$columns);
        let (has_relu, mask) = match $activation {
            Activation::Identity => (0, None),
            Activation::Relu(mask) => (1, mask),
        };
        launch!(
            $kernel, columns.grid, columns.vector, x.arg(), mean.arg(), variance.arg(), gamma.arg(), beta.arg(),
            $($argument,)* columns.matrix(), has_relu, mask_arg(mask), x.element(),
        )
    }};
}

impl Norm {
    fn forward(&self, skip: Option<&Array>, activation: Activation) -> Array {
        let (y, columns) = (self.x.empty_like(), Columns::of(&self.x, self.channels));
        launch_on_norm!(batch_norm_forward, self, columns, activation, skip.map(Array::arg).into(), y.arg());
        y
    }

    /// The gradients of beta and gamma. With a skip, `skip` has the output, and room for the skip's gradient.
    fn gradient_sums(&self, dy: &Array, skip: Option<(&Array, &Array)>, activation: Activation) -> [Array; 2] {
        let columns = Columns::of(&self.x, self.channels);
        let pairs = dy.empty([columns.parts, 2, self.channels], DType::F32);
        let (y, d_skip) = skip.map(|(y, d_skip)| (y.arg(), d_skip.arg())).unzip();
        launch_on_norm!(batch_norm_sums, self, columns, activation, dy.arg(), y.into(), d_skip.into(), pairs.arg());
        sums_of_pairs(&pairs, self.channels, 1.0)
    }

    fn input_gradient(&self, dy: &Array, [d_beta, d_gamma]: [&Array; 2], share: f32, activation: Activation) -> Array {
        let (dx, columns) = (self.x.empty_like(), Columns::of(&self.x, self.channels));
        let [dy, d_beta, d_gamma] = [dy, d_beta, d_gamma].map(Array::arg);
        launch_on_norm!(batch_norm_backward, self, columns, activation, dy, d_beta, d_gamma, dx.arg(), share);
        dx
    }
}

/// One column of channels.
#[derive(CubeType)]
struct Channel<N: Size> {
    mean: Vector<f32, N>,
    inverse_deviation: Vector<f32, N>,
    scale: Vector<f32, N>,
    shift: Vector<f32, N>,
}

#[cube]
fn channel_of<N: Size>(
    mean: &[Vector<f32, N>],
    variance: &[Vector<f32, N>],
    gamma: &[Vector<f32, N>],
    beta: &[Vector<f32, N>],
    column: usize,
) -> Channel<N> {
    let inverse_deviation = (variance[column] + Vector::new(EPSILON)).inverse_sqrt();
    Channel::<N> {
        mean: mean[column],
        inverse_deviation,
        scale: gamma[column] * inverse_deviation,
        shift: beta[column],
    }
}

#[cube]
fn normalised<N: Size>(x: Vector<f32, N>, channel: &Channel<N>) -> Vector<f32, N> {
    (x - channel.mean) * channel.scale + channel.shift
}

/// `values` after ReLU and dropout, where the ReLU goes by the sign of `gate`. A NaN there lets them through.
#[cube]
fn activated<N: Size>(
    values: Vector<f32, N>,
    gate: Vector<f32, N>,
    has_relu: u32,
    mask: &Mask,
    index: usize,
) -> Vector<f32, N> {
    let mut result = values;
    if has_relu != 0 {
        let zero = Vector::<f32, N>::new(0.0);
        result = dropped::<N>(select_many(gate.less_equal(&zero), zero, values), mask, index);
    }
    result
}

#[cube(launch)]
fn batch_norm_forward<T: Float, N: Size>(
    x: &[Vector<T, N>],
    mean: &[Vector<f32, N>],
    variance: &[Vector<f32, N>],
    gamma: &[Vector<f32, N>],
    beta: &[Vector<f32, N>],
    skip: ComptimeOption<&[Vector<T, N>]>,
    y: &mut [Vector<T, N>],
    matrix: &Matrix,
    has_relu: u32,
    mask: &Mask,
    #[define(T)] _element: ElemType,
) {
    let column = own_column(matrix);
    let channel = channel_of::<N>(mean, variance, gamma, beta, column);
    let (start, end, step) = own_rows(matrix);
    for row in range_stepped(start, end, step) {
        let index = row * matrix.width + column;
        let mut sum = normalised::<N>(load::<T, N>(x, index), &channel);
        #[comptime]
        if let ComptimeOption::Some(skip) = skip {
            sum += load::<T, N>(skip, index);
        }
        y[index] = Vector::cast_from(activated::<N>(sum, sum, has_relu, mask, index));
    }
}

#[cube(launch)]
fn batch_norm_sums<T: Float, N: Size>(
    x: &[Vector<T, N>],
    mean: &[Vector<f32, N>],
    variance: &[Vector<f32, N>],
    gamma: &[Vector<f32, N>],
    beta: &[Vector<f32, N>],
    dy: &[Vector<T, N>],
    y: ComptimeOption<&[Vector<T, N>]>,
    mut d_skip: ComptimeOption<&mut [Vector<T, N>]>,
    pairs: &mut [Vector<f32, N>],
    matrix: &Matrix,
    has_relu: u32,
    mask: &Mask,
    #[define(T)] _element: ElemType,
) {
    let column = own_column(matrix);
    let channel = channel_of::<N>(mean, variance, gamma, beta, column);
    let mut plain = Vector::<f32, N>::new(0.0);
    let mut centred = Vector::<f32, N>::new(0.0);
    let (start, end, step) = own_rows(matrix);
    for row in range_stepped(start, end, step) {
        let index = row * matrix.width + column;
        let input = load::<T, N>(x, index);
        #[comptime]
        let gate = match y {
            ComptimeOption::Some(y) => load::<T, N>(y, index),
            ComptimeOption::None => normalised::<N>(input, &channel),
        };
        let gradient = activated::<N>(load::<T, N>(dy, index), gate, has_relu, mask, index);
        #[comptime]
        if let ComptimeOption::Some(d_skip) = d_skip.as_mut() {
            d_skip[index] = Vector::cast_from(gradient);
        }
        plain += gradient;
        centred += gradient * (input - channel.mean);
    }
    write_pair::<N>(pairs, matrix, plain, centred * channel.inverse_deviation);
}

#[cube(launch)]
fn batch_norm_backward<T: Float, N: Size>(
    x: &[Vector<T, N>],
    mean: &[Vector<f32, N>],
    variance: &[Vector<f32, N>],
    gamma: &[Vector<f32, N>],
    beta: &[Vector<f32, N>],
    dy: &[Vector<T, N>],
    d_beta: &[Vector<f32, N>],
    d_gamma: &[Vector<f32, N>],
    dx: &mut [Vector<T, N>],
    share: f32,
    matrix: &Matrix,
    has_relu: u32,
    mask: &Mask,
    #[define(T)] _element: ElemType,
) {
    let column = own_column(matrix);
    let channel = channel_of::<N>(mean, variance, gamma, beta, column);
    let offset = d_beta[column] * Vector::new(share);
    let slope = d_gamma[column] * channel.inverse_deviation * Vector::new(share);
    let (start, end, step) = own_rows(matrix);
    for row in range_stepped(start, end, step) {
        let index = row * matrix.width + column;
        let input = load::<T, N>(x, index);
        let gate = normalised::<N>(input, &channel);
        let gradient = activated::<N>(load::<T, N>(dy, index), gate, has_relu, mask, index);
        dx[index] = Vector::cast_from(channel.scale * (gradient - offset - slope * (input - channel.mean)));
    }
}
