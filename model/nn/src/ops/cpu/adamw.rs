//! One step of AdamW, fused.

use burn::tensor::Tensor;
use rayon::prelude::*;

use super::call::Buffer;
use super::simd::{dot, par_sum, rows_per_task, vectorised};
use crate::ops::{AdamStep, Moments};

pub fn adamw(
    parameter: Tensor<1>,
    gradient: Tensor<1>,
    scale: Tensor<1>,
    moments: Moments,
    step: AdamStep,
) -> (Tensor<1>, Moments) {
    let [parameter, gradient, scale, mut first, mut second] =
        [parameter, gradient, scale, moments.first, moments.second].map(Buffer::of);
    let (length, task) = (parameter.len(), rows_per_task(1));
    let mut updated: Vec<f32> = bytemuck::zeroed_vec(length);
    let moments = first.values_mut().par_chunks_mut(task).zip(second.values_mut().par_chunks_mut(task));
    let inputs = parameter.par_chunks(task).zip(gradient.par_chunks(task));
    updated.par_chunks_mut(task).zip(inputs).zip(moments).for_each(|((updated, (old, gradient)), (first, second))| {
        updated.copy_from_slice(old);
        vectorised!(update(updated, gradient, scale[0], [first, second], step));
    });
    let moments = Moments { first: first.into_tensor(), second: second.into_tensor() };
    (Buffer::new(updated, [length]).into_tensor(), moments)
}

#[inline(always)]
fn update(parameter: &mut [f32], gradient: &[f32], scale: f32, [first, second]: [&mut [f32]; 2], step: AdamStep) {
    let [beta_1, beta_2] = AdamStep::BETAS;
    let ([keep_1, keep_2], [take_1, take_2]) =
        ([beta_1 as f32, beta_2 as f32], [(1.0 - beta_1) as f32, (1.0 - beta_2) as f32]);
    // The moments of a weight whose gradient stays zero decay into subnormal numbers, which are slow.
    let flushed = |value: f32| if value.abs() < 1e-30 { 0.0 } else { value };
    for (((parameter, &gradient), first), second) in parameter.iter_mut().zip(gradient).zip(first).zip(second) {
        let gradient = gradient * scale;
        *first = flushed(keep_1 * *first + take_1 * gradient);
        *second = flushed(keep_2 * *second + take_2 * gradient * gradient);
        *parameter = *parameter * step.decay - step.rate * *first / (second.sqrt() + step.epsilon);
    }
}

pub fn sum_of_squares(tensors: &[Tensor<1>]) -> Tensor<1> {
    let of_one =
        |x: Buffer| par_sum(x.len(), 1, 1, |range, sum| vectorised!(sum[0] = dot(&x[range.clone()], &x[range])));
    let sums = Vec::from_iter(tensors.iter().cloned().map(Buffer::of).flat_map(of_one));
    Buffer::new(sums, [tensors.len()]).into_tensor::<1>().sum()
}
