//! The two ends of the from-square by to-square policy. Shapes: L moves, H and E widths.

use burn::tensor::{DType, Tensor};
use cubecl::prelude::*;

use super::call::Call;
use super::grid::{Grid, launch, load, sum_of_lanes};
use super::sums::token_sums;

#[derive(CubeLaunch, CubeType)]
struct Moves {
    boards: usize,
    slots: usize,
    width: usize,
}

pub fn join_squares(ends: [Tensor<3>; 2], squares: &[[u8; 2]], moves: Tensor<3>, boards: Tensor<2>) -> Tensor<3> {
    let (shape @ [count, slots, width], [origins, targets]) = (moves.dims(), ends);
    let (call, [origins, targets, moves, boards]) =
        Call::begin([origins.into(), targets.into(), moves.into(), boards.into()]);
    let squares = moves.upload(squares.iter().map(|&[from, to]| u32::from(from) + 64 * u32::from(to)).collect());
    let (y, vector, element) = (moves.empty_like(), moves.vector_size(width), moves.element());
    let sizes = move || MovesLaunch::new(count, slots, width / vector);
    launch!(
        join_forward,
        Grid::flat(&y, y.len() / vector),
        vector,
        origins.arg(),
        targets.arg(),
        squares.arg(),
        moves.arg(),
        boards.arg(),
        y.arg(),
        sizes(),
        element,
    );
    call.finish(y, move |dy, [.., wants_boards]| {
        let (d_origins, d_targets) = (origins.empty_like(), targets.empty_like());
        launch!(
            join_backward,
            Grid::flat(&dy, origins.len() / vector),
            vector,
            origins.arg(),
            targets.arg(),
            squares.arg(),
            dy.arg(),
            d_origins.arg(),
            d_targets.arg(),
            sizes(),
            element,
        );
        let d_boards = wants_boards.then(|| token_sums(&dy, shape, width, dy.dtype()));
        [Some(d_origins), Some(d_targets), Some(dy), d_boards]
    })
}

#[cube(launch)]
fn join_forward<T: Float, N: Size>(
    origins: &[Vector<T, N>],
    targets: &[Vector<T, N>],
    squares: &[u32],
    moves: &[Vector<T, N>],
    boards: &[Vector<T, N>],
    y: &mut [Vector<T, N>],
    sizes: &Moves,
    #[define(T)] _element: ElemType,
) {
    let (row, column) = (ABSOLUTE_POS / sizes.width, ABSOLUTE_POS % sizes.width);
    let board = row / sizes.slots;
    if board < sizes.boards {
        let (both, corner) = (squares[row] as usize, board * 64 * sizes.width + column);
        let origin = load::<T, N>(origins, corner + both % 64 * sizes.width);
        let target = load::<T, N>(targets, corner + both / 64 * sizes.width);
        let rest = load::<T, N>(moves, ABSOLUTE_POS) + load::<T, N>(boards, board * sizes.width + column);
        y[ABSOLUTE_POS] = Vector::cast_from(origin * target + rest);
    }
}

/// Each square looks through its board's moves for its own, so that no two units add to one sum.
#[cube(launch)]
fn join_backward<T: Float, N: Size>(
    origins: &[Vector<T, N>],
    targets: &[Vector<T, N>],
    squares: &[u32],
    dy: &[Vector<T, N>],
    d_origins: &mut [Vector<T, N>],
    d_targets: &mut [Vector<T, N>],
    sizes: &Moves,
    #[define(T)] _element: ElemType,
) {
    let (board, square) = (ABSOLUTE_POS / sizes.width / 64, ABSOLUTE_POS / sizes.width % 64);
    if board < sizes.boards {
        let column = ABSOLUTE_POS % sizes.width;
        let corner = board * 64 * sizes.width + column;
        let mut d_origin = Vector::<f32, N>::new(0.0);
        let mut d_target = Vector::<f32, N>::new(0.0);
        for row in board * sizes.slots..(board + 1) * sizes.slots {
            let (both, own) = (squares[row] as usize, row * sizes.width + column);
            if both % 64 == square {
                d_origin += load::<T, N>(dy, own) * load::<T, N>(targets, corner + both / 64 * sizes.width);
            }
            if both / 64 == square {
                d_target += load::<T, N>(dy, own) * load::<T, N>(origins, corner + both % 64 * sizes.width);
            }
        }
        d_origins[ABSOLUTE_POS] = Vector::cast_from(d_origin);
        d_targets[ABSOLUTE_POS] = Vector::cast_from(d_target);
    }
}

pub fn dot_rows(rows: Tensor<3>, weights: Tensor<2>) -> Tensor<2> {
    let [count, slots, width] = rows.dims();
    let (call, [rows, weights]) = Call::begin([rows.into(), weights.into()]);
    let (y, vector) = (rows.empty([count, slots], DType::F32), rows.vector_size(width));
    let sizes = move || MovesLaunch::new(count, slots, width / vector);
    launch!(dot_rows_forward, Grid::flat(&y, y.len()), vector, rows.arg(), weights.arg(), y.arg(), sizes());
    call.finish(y, move |dy, _| {
        let (d_rows, d_weights) = (rows.empty_like(), weights.empty_like());
        let (grid, [rows, weights]) = (Grid::flat(&dy, weights.len() / vector), [rows.arg(), weights.arg()]);
        launch!(dot_rows_backward, grid, vector, rows, weights, dy.arg(), d_rows.arg(), d_weights.arg(), sizes());
        [Some(d_rows), Some(d_weights)]
    })
}

#[cube(launch)]
fn dot_rows_forward<N: Size>(rows: &[Vector<f32, N>], weights: &[Vector<f32, N>], y: &mut [f32], sizes: &Moves) {
    let board = ABSOLUTE_POS / sizes.slots;
    if board < sizes.boards {
        let mut sum = Vector::<f32, N>::new(0.0);
        for column in 0..sizes.width {
            sum += rows[ABSOLUTE_POS * sizes.width + column] * weights[board * sizes.width + column];
        }
        y[ABSOLUTE_POS] = sum_of_lanes::<N>(sum);
    }
}

#[cube(launch)]
fn dot_rows_backward<N: Size>(
    rows: &[Vector<f32, N>],
    weights: &[Vector<f32, N>],
    dy: &[f32],
    d_rows: &mut [Vector<f32, N>],
    d_weights: &mut [Vector<f32, N>],
    sizes: &Moves,
) {
    let (board, column) = (ABSOLUTE_POS / sizes.width, ABSOLUTE_POS % sizes.width);
    if board < sizes.boards {
        let weight = weights[ABSOLUTE_POS];
        let mut sum = Vector::<f32, N>::new(0.0);
        for row in board * sizes.slots..(board + 1) * sizes.slots {
            let gradient = Vector::<f32, N>::new(dy[row]);
            sum += gradient * rows[row * sizes.width + column];
            d_rows[row * sizes.width + column] = gradient * weight;
        }
        d_weights[ABSOLUTE_POS] = sum;
    }
}
