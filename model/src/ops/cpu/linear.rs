//! A linear layer whose products use every core, and whose bias costs no pass of its own.

use burn::tensor::Tensor;
use rayon::prelude::*;

use super::call::{Buffer, Call, Input};
use super::matmul::{Matrix, Write, matmul};
use super::simd::{add_scaled, par_sum, vectorised};

/// Each task packs the right-hand matrix anew, so it needs enough rows to pay for that.
const MAX_ROWS_PER_TASK: usize = 256;
/// Below this many multiplications, waking a second thread costs more than it saves.
const MIN_SHARED_WORK: usize = 1 << 20;

pub fn linear<const D: usize>(x: Tensor<D>, weight: Tensor<2>, bias: Option<Tensor<1>>) -> Tensor<D> {
    let (mut shape, [inputs, outputs]) = (x.dims(), weight.dims());
    shape[D - 1] = outputs;
    let (has_bias, weight) = (bias.is_some(), Input::from(weight));
    let bias = bias.map_or(weight.clone(), Input::from);
    let (call, [x, weight, bias]) = Call::begin([x.into(), weight, bias]);

    let y = product(Matrix::dense(&x, inputs), Matrix::dense(&weight, outputs), has_bias.then_some(&bias));
    call.finish(Buffer::new(y, shape), move |dy, [wants_x, wants_weight, wants_bias]| {
        let of_y = Matrix::dense(dy, outputs);
        let column_sums = || {
            par_sum(dy.len() / outputs, outputs, outputs, |range, sums| {
                vectorised!(for row in dy[range].chunks_exact(outputs) {
                    add_scaled(sums, 1.0, row);
                });
            })
        };
        [
            wants_x.then(|| product(of_y, Matrix::dense(&weight, outputs).transposed(), None)),
            wants_weight.then(|| product(Matrix::dense(&x, inputs).transposed(), of_y, None)),
            (has_bias && wants_bias).then(column_sums),
        ]
    })
}

/// `left × right`, with `bias` added to each row.
fn product(left: Matrix, right: Matrix, bias: Option<&[f32]>) -> Vec<f32> {
    let ([rows, depth], [_, columns]) = (left.shape(), right.shape());
    let tasks = match rows * depth * columns < MIN_SHARED_WORK {
        true => 1,
        false => rows.div_ceil(MAX_ROWS_PER_TASK).next_multiple_of(2),
    };
    let rows_per_task = rows.div_ceil(tasks);
    let mut result = vec![0.0; rows * columns];
    result.par_chunks_mut(rows_per_task * columns).enumerate().for_each(|(task, target)| {
        let write = bias.map_or(Write::Replace, |bias| {
            target.chunks_exact_mut(columns).for_each(|row| row.copy_from_slice(bias));
            Write::Add
        });
        matmul(target, columns, write, left.rows(task * rows_per_task, rows_per_task), right);
    });
    result
}
