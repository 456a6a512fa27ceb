//! Squeeze-excitation, over a board's 64 squares.

use burn::tensor::Tensor;

use super::call::Buffer;
use super::simd::{add_scaled, par_fill, vectorised};

pub fn mean_of_squares(x: Tensor<3>) -> Tensor<2> {
    let ([boards, _, width], x) = (x.dims(), Buffer::of(x));
    let means = par_fill(boards, width, |means, range| {
        vectorised!(for (mean, board) in means.chunks_exact_mut(width).zip(x[64 * range.start..].chunks(64 * width)) {
            for square in board.chunks_exact(width) {
                add_scaled(mean, 1.0 / 64.0, square);
            }
        });
    });
    Buffer::new(means, [boards, width]).into_tensor()
}

pub fn excite(x: Tensor<3>, gates: Tensor<2>, skip: Tensor<3>) -> Tensor<3> {
    let [_, _, width] = x.dims();
    let (mut x, gates, skip) = (Buffer::of(x), Buffer::of(gates), Buffer::of(skip));
    let boards = x.values_mut().chunks_exact_mut(64 * width).zip(skip.chunks_exact(64 * width));
    for ((board, skip), gates) in boards.zip(gates.chunks_exact(2 * width)) {
        let (scales, shifts) = gates.split_at(width);
        let scales: Vec<f32> = scales.iter().map(|logit| (1.0 + (-logit).exp()).recip()).collect();
        vectorised!(for (square, skip) in board.chunks_exact_mut(width).zip(skip.chunks_exact(width)) {
            for (((value, skip), scale), shift) in square.iter_mut().zip(skip).zip(&scales).zip(shifts) {
                *value = (*value * scale + shift + skip).max(0.0);
            }
        });
    }
    x.into_tensor()
}
