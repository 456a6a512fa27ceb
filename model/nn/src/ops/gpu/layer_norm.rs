//! Layer norm, from f32 to either precision. A row is read several times, and after the first from cache.

use burn::tensor::{DType, Tensor};
use cubecl::prelude::*;

use super::call::Call;
use super::grid::{
    Columns, Grid, Matrix, MatrixLaunch, across_row, launch, load, own_column, own_row, own_rows, scratch, sum_of_lanes,
};
use super::sums::{sums_of_pairs, write_pair};
use crate::ops::NORM_EPSILON;

const EPSILON: f32 = NORM_EPSILON as f32;

pub fn layer_norm<const D: usize>(x: Tensor<D>, gamma: Tensor<1>, beta: Tensor<1>, result: DType) -> Tensor<D> {
    let (call, [x, gamma, beta]) = Call::begin([x.into(), gamma.into(), beta.into()]);
    let (width, rows) = (gamma.len(), x.len() / gamma.len());
    let vector = x.vector_size(width);
    let (by_row, matrix) = (Grid::by_row(&x, rows, width / vector), move || MatrixLaunch::new(rows, width / vector));
    // Each row's mean and inverse deviation.
    let (y, saved) = (x.empty(x.shape(), result), x.empty([rows, 2], DType::F32));
    let element = y.element();
    launch!(
        layer_norm_forward,
        by_row,
        vector,
        x.arg(),
        gamma.arg(),
        beta.arg(),
        y.arg(),
        saved.arg(),
        matrix(),
        element
    );

    call.finish(y, move |dy, [wants_x, wants_gamma, wants_beta]| {
        let of_x = || {
            let dx = x.empty_like();
            let [x, gamma, saved, dy] = [&x, &gamma, &saved, &dy].map(|array| array.arg());
            launch!(layer_norm_backward, by_row, vector, x, gamma, saved, dy, dx.arg(), matrix(), element);
            dx
        };
        let of_weights = || {
            let columns = Columns::of(&x, width);
            let pairs = x.empty([columns.parts, 2, width], DType::F32);
            launch!(
                layer_norm_sums,
                columns.grid,
                vector,
                x.arg(),
                saved.arg(),
                dy.arg(),
                pairs.arg(),
                matrix(),
                element
            );
            sums_of_pairs(&pairs, width, 1.0).map(Some)
        };
        let [d_gamma, d_beta] = if wants_gamma || wants_beta { of_weights() } else { [None, None] };
        [wants_x.then(of_x), d_gamma, d_beta]
    })
}

/// The mean over a row, from each of its units' sums.
#[cube]
fn row_mean<N: Size>(shared: &mut Shared<[f32]>, sum: Vector<f32, N>, matrix: &Matrix) -> f32 {
    across_row(shared, sum_of_lanes::<N>(sum), false) / (matrix.width * N::value()) as f32
}

#[cube]
fn standardised<N: Size>(x: Vector<f32, N>, saved: &[f32], row: usize) -> Vector<f32, N> {
    (x - Vector::new(saved[2 * row])) * Vector::new(saved[2 * row + 1])
}

#[cube(launch)]
fn layer_norm_forward<T: Float, N: Size>(
    x: &[Vector<f32, N>],
    gamma: &[Vector<f32, N>],
    beta: &[Vector<f32, N>],
    y: &mut [Vector<T, N>],
    saved: &mut [f32],
    matrix: &Matrix,
    #[define(T)] _element: ElemType,
) {
    let (row, exists) = own_row(matrix);
    let mut shared = scratch::<f32>();
    let (first, lane, lanes) = (row * matrix.width, UNIT_POS_X as usize, CUBE_DIM_X as usize);
    let mut sum = Vector::<f32, N>::new(0.0);
    for column in range_stepped(lane, matrix.width, lanes) {
        sum += x[first + column];
    }
    let mean = row_mean::<N>(&mut shared, sum, matrix);
    let mut squares = Vector::<f32, N>::new(0.0);
    for column in range_stepped(lane, matrix.width, lanes) {
        let centred = x[first + column] - Vector::new(mean);
        squares += centred * centred;
    }
    let inverse_deviation = (row_mean::<N>(&mut shared, squares, matrix) + EPSILON).inverse_sqrt();
    if exists {
        for column in range_stepped(lane, matrix.width, lanes) {
            let standard = (x[first + column] - Vector::new(mean)) * Vector::new(inverse_deviation);
            y[first + column] = Vector::cast_from(standard * gamma[column] + beta[column]);
        }
        if lane == 0 {
            saved[2 * row] = mean;
            saved[2 * row + 1] = inverse_deviation;
        }
    }
}

#[cube(launch)]
fn layer_norm_backward<T: Float, N: Size>(
    x: &[Vector<f32, N>],
    gamma: &[Vector<f32, N>],
    saved: &[f32],
    dy: &[Vector<T, N>],
    dx: &mut [Vector<f32, N>],
    matrix: &Matrix,
    #[define(T)] _element: ElemType,
) {
    let (row, exists) = own_row(matrix);
    let mut shared = scratch::<f32>();
    let (first, lane, lanes) = (row * matrix.width, UNIT_POS_X as usize, CUBE_DIM_X as usize);
    let mut plain = Vector::<f32, N>::new(0.0);
    let mut weighted = Vector::<f32, N>::new(0.0);
    for column in range_stepped(lane, matrix.width, lanes) {
        let gradient = load::<T, N>(dy, first + column) * gamma[column];
        plain += gradient;
        weighted += gradient * standardised::<N>(x[first + column], saved, row);
    }
    let offset = Vector::<f32, N>::new(row_mean::<N>(&mut shared, plain, matrix));
    let slope = Vector::<f32, N>::new(row_mean::<N>(&mut shared, weighted, matrix));
    if exists {
        for column in range_stepped(lane, matrix.width, lanes) {
            let gradient = load::<T, N>(dy, first + column) * gamma[column];
            let standard = standardised::<N>(x[first + column], saved, row);
            dx[first + column] = (gradient - offset - slope * standard) * Vector::new(saved[2 * row + 1]);
        }
    }
}

#[cube(launch)]
fn layer_norm_sums<T: Float, N: Size>(
    x: &[Vector<f32, N>],
    saved: &[f32],
    dy: &[Vector<T, N>],
    pairs: &mut [Vector<f32, N>],
    matrix: &Matrix,
    #[define(T)] _element: ElemType,
) {
    let mut d_gamma = Vector::<f32, N>::new(0.0);
    let mut d_beta = Vector::<f32, N>::new(0.0);
    let (start, end, step) = own_rows(matrix);
    for row in range_stepped(start, end, step) {
        let index = row * matrix.width + own_column(matrix);
        let gradient = load::<T, N>(dy, index);
        d_gamma += gradient * standardised::<N>(x[index], saved, row);
        d_beta += gradient;
    }
    write_pair::<N>(pairs, matrix, d_gamma, d_beta);
}
