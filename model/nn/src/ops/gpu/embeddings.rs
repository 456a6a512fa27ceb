//! Embeddings that many positions share, whose gradients are long sums.

use burn::tensor::{DType, Int, Tensor};
use burn_cubecl::Cube;
use cubecl::prelude::*;

use super::array::{Array, ON_GPU};
use super::call::Call;
use super::grid::{Columns, Grid, Matrix, column_total, launch, leads_column, own_column, own_rows, scratch};
use super::sums::column_sums;

pub fn lookup(table: Tensor<2>, indices: Tensor<2, Int>) -> Tensor<3> {
    let ([batch, slots], [_, width]) = (indices.dims(), table.dims());
    let indices = Array::dense(indices.without_autodiff().try_into_primitive::<Cube>().expect(ON_GPU)).cast(DType::I32);
    let (call, [table]) = Call::begin([table.into()]);
    let y = table.empty([batch, slots, width], DType::F32);
    launch!(lookup_forward, Grid::flat(&y, y.len()), table.arg(), indices.arg(), y.arg(), y.len(), width);
    call.finish(y, move |dy, _| {
        // A column for each vector of the table, and a row for each index.
        let (d_table, vector) = (table.empty_like(), table.vector_size(width));
        let columns = Columns::whole_in_vectors(&table, indices.len(), table.len(), vector);
        let [dy, indices] = [dy.arg(), indices.arg()];
        launch!(lookup_backward, columns.grid, vector, dy, indices, d_table.arg(), columns.matrix(), width / vector);
        [Some(d_table)]
    })
}

#[cube(launch)]
fn lookup_forward(table: &[f32], indices: &[i32], y: &mut [f32], units: usize, width: usize) {
    if ABSOLUTE_POS < units {
        y[ABSOLUTE_POS] = table[indices[ABSOLUTE_POS / width] as usize * width + ABSOLUTE_POS % width];
    }
}

#[cube(launch)]
fn lookup_backward<N: Size>(
    dy: &[Vector<f32, N>],
    indices: &[i32],
    d_table: &mut [Vector<f32, N>],
    matrix: &Matrix,
    width: usize,
) {
    let place = own_column(matrix);
    let mut sum = Vector::<f32, N>::new(0.0);
    let (start, end, step) = own_rows(matrix);
    for row in range_stepped(start, end, step) {
        if indices[row] as usize == place / width {
            sum += dy[row * width + place % width];
        }
    }
    let total = column_total::<N>(&mut scratch::<Vector<f32, N>>(), sum);
    if leads_column(matrix) {
        d_table[place] = total;
    }
}

pub fn add_positions(tokens: Tensor<3>, positions: Tensor<3>) -> Tensor<3> {
    let (call, [tokens, positions]) = Call::begin([tokens.into(), positions.into()]);
    let (y, width) = (tokens.empty_like(), positions.len());
    let vector = y.vector_size(width);
    let units = y.len() / vector;
    launch!(add_to_rows, Grid::flat(&y, units), vector, tokens.arg(), positions.arg(), y.arg(), units, width / vector);
    call.finish(y, move |dy, [_, wants_positions]| {
        let d_positions = wants_positions.then(|| column_sums(&dy, width, 1.0));
        [Some(dy), d_positions]
    })
}

#[cube(launch)]
fn add_to_rows<N: Size>(
    x: &[Vector<f32, N>],
    row: &[Vector<f32, N>],
    y: &mut [Vector<f32, N>],
    units: usize,
    width: usize,
) {
    if ABSOLUTE_POS < units {
        y[ABSOLUTE_POS] = x[ABSOLUTE_POS] + row[ABSOLUTE_POS % width];
    }
}
