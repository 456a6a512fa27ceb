//! Sums over rows. Burn's own give each output one unit, which leaves a GPU idle when outputs are few.

use burn::tensor::DType;
use cubecl::prelude::*;

use super::array::Array;
use super::grid::{
    Columns, Grid, MOST_CUBES, Matrix, column_total, launch, leads_column, load, own_column, own_rows, scratch,
};

/// `[width]` in f32: `scale` times the sum of the rows of `x`.
pub fn column_sums(x: &Array, width: usize, scale: f32) -> Array {
    let rows = x.len() / width;
    let columns = if rows <= MOST_CUBES { Columns::whole(x, rows, width) } else { Columns::of(x, width) };
    let parts = x.empty([columns.parts * width], DType::F32);
    launch!(sum_columns, columns.grid, columns.vector, x.arg(), parts.arg(), columns.matrix(), scale, x.element());
    if columns.parts == 1 { parts } else { column_sums(&parts, width, 1.0) }
}

#[cube(launch)]
fn sum_columns<T: Float, N: Size>(
    x: &[Vector<T, N>],
    parts: &mut [Vector<f32, N>],
    matrix: &Matrix,
    scale: f32,
    #[define(T)] _element: ElemType,
) {
    let column = own_column(matrix);
    let mut sum = Vector::<f32, N>::new(0.0);
    let (start, end, step) = own_rows(matrix);
    for row in range_stepped(start, end, step) {
        sum += load::<T, N>(x, row * matrix.width + column);
    }
    let total = column_total::<N>(&mut scratch::<Vector<f32, N>>(), sum);
    if leads_column(matrix) {
        parts[CUBE_POS_Y as usize * matrix.width + column] = total * Vector::new(scale);
    }
}

/// From `[rows, 2, width]`, `scale` times the two sums over the rows.
pub fn sums_of_pairs(pairs: &Array, width: usize, scale: f32) -> [Array; 2] {
    let columns = Columns::whole(pairs, pairs.len() / (2 * width), width);
    let [first, second] = [(); 2].map(|()| pairs.empty([width], DType::F32));
    launch!(sum_pairs, columns.grid, columns.vector, pairs.arg(), first.arg(), second.arg(), columns.matrix(), scale);
    [first, second]
}

#[cube(launch)]
fn sum_pairs<N: Size>(
    pairs: &[Vector<f32, N>],
    first: &mut [Vector<f32, N>],
    second: &mut [Vector<f32, N>],
    matrix: &Matrix,
    scale: f32,
) {
    let (first_total, second_total) = pair_totals::<N>(pairs, matrix);
    if leads_column(matrix) {
        first[own_column(matrix)] = first_total * Vector::new(scale);
        second[own_column(matrix)] = second_total * Vector::new(scale);
    }
}

/// Writes a cube's part of two sums to `[parts, 2, width]`. All units must call it.
#[cube]
pub fn write_pair<N: Size>(pairs: &mut [Vector<f32, N>], matrix: &Matrix, a: Vector<f32, N>, b: Vector<f32, N>) {
    let (first, second) = column_totals::<N>(a, b);
    if leads_column(matrix) {
        let index = 2 * CUBE_POS_Y as usize * matrix.width + own_column(matrix);
        pairs[index] = first;
        pairs[index + matrix.width] = second;
    }
}

/// Adds up what [`write_pair`] wrote.
#[cube]
pub fn pair_totals<N: Size>(pairs: &[Vector<f32, N>], matrix: &Matrix) -> (Vector<f32, N>, Vector<f32, N>) {
    let mut first = Vector::<f32, N>::new(0.0);
    let mut second = Vector::<f32, N>::new(0.0);
    let (start, end, step) = own_rows(matrix);
    for row in range_stepped(start, end, step) {
        let index = 2 * row * matrix.width + own_column(matrix);
        first += pairs[index];
        second += pairs[index + matrix.width];
    }
    column_totals::<N>(first, second)
}

#[cube]
fn column_totals<N: Size>(first: Vector<f32, N>, second: Vector<f32, N>) -> (Vector<f32, N>, Vector<f32, N>) {
    let mut shared = scratch::<Vector<f32, N>>();
    (column_total::<N>(&mut shared, first), column_total::<N>(&mut shared, second))
}

/// From `[B, T, stride]` to `[B, width]`: each sequence's sum of its first `width` columns.
pub fn token_sums(x: &Array, [batch, tokens, stride]: [usize; 3], width: usize, result: DType) -> Array {
    let (sums, vector) = (x.empty([batch, width], result), x.vector_size(width));
    let units = sums.len() / vector;
    launch!(
        sum_tokens,
        Grid::flat(x, units),
        vector,
        x.arg(),
        sums.arg(),
        units,
        tokens,
        stride / vector,
        width / vector,
        [x.element(), sums.element()],
    );
    sums
}

#[cube(launch)]
fn sum_tokens<T: Float, R: Float, N: Size>(
    x: &[Vector<T, N>],
    sums: &mut [Vector<R, N>],
    units: usize,
    tokens: usize,
    stride: usize,
    width: usize,
    #[define(T, R)] _elements: [ElemType; 2],
) {
    if ABSOLUTE_POS < units {
        let first = ABSOLUTE_POS / width * tokens * stride + ABSOLUTE_POS % width;
        let mut sum = Vector::<f32, N>::new(0.0);
        for token in 0..tokens {
            sum += load::<T, N>(x, first + token * stride);
        }
        sums[ABSOLUTE_POS] = Vector::cast_from(sum);
    }
}
