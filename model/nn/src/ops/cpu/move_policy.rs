//! The two ends of the from-square by to-square policy. Shapes: L moves, H and E widths.

use burn::tensor::Tensor;

use super::call::{Buffer, Call};
use super::simd::{add_product, add_scaled, dot, par_fill, vectorised};

pub fn join_squares(ends: [Tensor<3>; 2], squares: &[[u8; 2]], moves: Tensor<3>, boards: Tensor<2>) -> Tensor<3> {
    let (shape @ [count, slots, width], [origins, targets]) = (moves.dims(), ends);
    let (call, [origins, targets, moves, boards]) =
        Call::begin([origins.into(), targets.into(), moves.into(), boards.into()]);
    let (ends, squares) = ([origins, targets], squares.to_vec());
    // Where a move's origin or target is among all boards' squares.
    let place = move |row: usize, end: usize| (row / slots * 64 + usize::from(squares[row][end])) * width;

    let y = par_fill(count * slots, width, |y, range| {
        y.copy_from_slice(&moves[range.clone()]);
        vectorised!(for (y, row) in y.chunks_exact_mut(width).zip(range.start / width..) {
            add_product(y, &ends[0][place(row, 0)..], &ends[1][place(row, 1)..]);
            add_scaled(y, 1.0, &boards[row / slots * width..]);
        });
    });
    call.finish(Buffer::new(y, shape), move |dy, [wants_origins, wants_targets, wants_moves, wants_boards]| {
        let of_end = |end: usize| {
            par_fill(count, 64 * width, |dx, range| {
                vectorised!(for row in range.start / (64 * width) * slots..range.end / (64 * width) * slots {
                    let own = &mut dx[place(row, end) - range.start..][..width];
                    add_product(own, &dy[row * width..], &ends[1 - end][place(row, 1 - end)..]);
                });
            })
        };
        [
            wants_origins.then(|| of_end(0)),
            wants_targets.then(|| of_end(1)),
            wants_moves.then(|| dy.to_vec()),
            wants_boards.then(|| weighted_sums(dy, slots, width, |_| 1.0)),
        ]
    })
}

pub fn dot_rows(rows: Tensor<3>, weights: Tensor<2>) -> Tensor<2> {
    let [count, slots, width] = rows.dims();
    let (call, [rows, weights]) = Call::begin([rows.into(), weights.into()]);
    let y = par_fill(count, slots, |y, range| {
        vectorised!(for (y, row) in y.iter_mut().zip(range) {
            *y = dot(&rows[row * width..][..width], &weights[row / slots * width..][..width]);
        });
    });
    call.finish(Buffer::new(y, [count, slots]), move |dy, [wants_rows, wants_weights]| {
        let of_rows = || {
            par_fill(count * slots, width, |dx, range| {
                vectorised!(for (dx, row) in dx.chunks_exact_mut(width).zip(range.start / width..) {
                    add_scaled(dx, dy[row], &weights[row / slots * width..]);
                });
            })
        };
        [wants_rows.then(of_rows), wants_weights.then(|| weighted_sums(&rows, slots, width, |row| dy[row]))]
    })
}

/// `[B, L, H]` to `[B, H]`, given each row's weight.
fn weighted_sums(x: &[f32], slots: usize, width: usize, weight: impl Fn(usize) -> f32 + Sync) -> Vec<f32> {
    par_fill(x.len() / (slots * width), width, |sums, range| {
        vectorised!(for (sum, board) in sums.chunks_exact_mut(width).zip(range.start / width..) {
            for row in board * slots..(board + 1) * slots {
                add_scaled(sum, weight(row), &x[row * width..]);
            }
        });
    })
}
