//! The gradients' joint norm, and one step of AdamW.

use burn::tensor::{DType, Tensor};
use cubecl::prelude::*;

use super::array::Array;
use super::grid::{Columns, Grid, Matrix, column_total, launch, leads_column, own_rows, scratch};
use super::sums::column_sums;
use crate::ops::{AdamStep, Moments};

/// With the output and the sizes, these make the eight buffers that every device can bind.
const TENSORS_PER_LAUNCH: usize = 6;

pub fn sum_of_squares(tensors: &[Tensor<1>]) -> Tensor<1> {
    let arrays = Vec::from_iter(tensors.iter().cloned().map(Array::of));
    let longest = |group: &[Array]| Columns::of(group.iter().max_by_key(|array| array.len()).expect("a chunk"), 1);
    let groups = Vec::from_iter(arrays.chunks(TENSORS_PER_LAUNCH).map(|group| (group, longest(group))));
    let parts = arrays[0].empty([groups.iter().map(|(_, columns)| columns.parts).sum::<usize>()], DType::F32);
    // Fills up the last group, so that one kernel serves all.
    let (filler, mut first_part) = (parts.empty([1], DType::F32), 0);
    for (group, columns) in groups {
        let members = || (0..TENSORS_PER_LAUNCH).map(|place| group.get(place));
        let buffers = members().map(|array| array.unwrap_or(&filler).arg()).collect();
        let lengths = members().map(|array| array.map_or(0, Array::len)).collect();
        launch!(sum_squares, columns.grid, 1, buffers, lengths, parts.arg(), columns.matrix(), first_part);
        first_part += columns.parts;
    }
    column_sums(&parts, 1, 1.0).into_tensor()
}

#[cube(launch)]
fn sum_squares<N: Size>(
    tensors: Sequence<Box<[Vector<f32, N>]>>,
    lengths: Sequence<usize>,
    parts: &mut [Vector<f32, N>],
    matrix: &Matrix,
    first_part: usize,
) {
    let mut sum = Vector::<f32, N>::new(0.0);
    let (start, _, step) = own_rows(matrix);
    #[unroll]
    for place in 0..TENSORS_PER_LAUNCH {
        for index in range_stepped(start, lengths[place], step) {
            let value = tensors[place][index];
            sum += value * value;
        }
    }
    let total = column_total::<N>(&mut scratch::<Vector<f32, N>>(), sum);
    if leads_column(matrix) {
        parts[first_part + CUBE_POS_Y as usize] = total;
    }
}

pub fn adamw(
    parameter: Tensor<1>,
    gradient: Tensor<1>,
    scale: Tensor<1>,
    moments: Moments,
    step: AdamStep,
) -> (Tensor<1>, Moments) {
    let [parameter, gradient, scale] = [parameter, gradient, scale].map(Array::of);
    let [first, second] = [moments.first, moments.second].map(|moment| Array::of(moment).unshared());
    let updated = parameter.empty_like();
    launch!(
        adamw_step,
        Grid::flat(&updated, updated.len()),
        parameter.arg(),
        gradient.arg(),
        scale.arg(),
        first.arg(),
        second.arg(),
        updated.arg(),
        updated.len(),
        step.decay,
        step.rate,
        step.epsilon,
    );
    (updated.into_tensor(), Moments { first: first.into_tensor(), second: second.into_tensor() })
}

const KEEP_FIRST: f32 = AdamStep::BETAS[0] as f32;
const KEEP_SECOND: f32 = AdamStep::BETAS[1] as f32;
const TAKE_FIRST: f32 = (1.0 - AdamStep::BETAS[0]) as f32;
const TAKE_SECOND: f32 = (1.0 - AdamStep::BETAS[1]) as f32;

#[cube(launch)]
fn adamw_step(
    parameter: &[f32],
    gradient: &[f32],
    scale: &[f32],
    first: &mut [f32],
    second: &mut [f32],
    updated: &mut [f32],
    length: usize,
    decay: f32,
    rate: f32,
    epsilon: f32,
) {
    let index = ABSOLUTE_POS;
    if index < length {
        let scaled = gradient[index] * scale[0];
        let mean = first[index] * KEEP_FIRST + scaled * TAKE_FIRST;
        let square = second[index] * KEEP_SECOND + scaled * scaled * TAKE_SECOND;
        first[index] = mean;
        second[index] = square;
        updated[index] = parameter[index] * decay - rate * mean / (square.sqrt() + epsilon);
    }
}
