//! The two cross-entropies. Which classes are allowed, or true, is sent as one bit each.

use burn::tensor::{DType, Tensor};
use cubecl::prelude::*;

use super::array::Array;
use super::call::Call;
use super::grid::{Grid, Matrix, MatrixLaunch, across_row, launch, own_row, scratch};
use super::sums::{column_sums, sums_of_pairs};
use crate::ops::Target;

/// `[rows, width / 32]` words, with each row's listed columns set, or all of them.
fn marks<'a>(on: &Array, rows: impl ExactSizeIterator<Item = Option<&'a Vec<usize>>>, width: usize) -> Array {
    let mut words = vec![0; rows.len() * width.div_ceil(32)];
    for (words, columns) in words.chunks_mut(width.div_ceil(32)).zip(rows) {
        match columns {
            Some(columns) => columns.iter().for_each(|column| words[column / 32] |= 1 << (column % 32)),
            None => words.fill(u32::MAX),
        }
    }
    on.upload(words)
}

#[cube]
fn is_marked(marks: &[u32], matrix: &Matrix, row: usize, column: usize) -> bool {
    (marks[row * ((matrix.width + 31) / 32) + column / 32] >> (column % 32) as u32) & 1 == 1
}

pub fn cross_entropy(logits: Tensor<2>, targets: &[Target]) -> (Tensor<1>, Tensor<1>) {
    let (call, [logits]) = Call::begin([logits.into()]);
    let (softmax, share) = (Softmax::new(logits, targets), (targets.len() as f32).recip());
    let [loss, hits] = sums_of_pairs(&softmax.results, 1, share);
    (call.finish(loss, move |d_loss, _| [Some(softmax.backward(&d_loss, share))]), hits.into_tensor())
}

pub fn negative_log_likelihoods(logits: Tensor<2>, targets: &[Target]) -> Tensor<1> {
    let (call, [logits]) = Call::begin([logits.into()]);
    let softmax = Softmax::new(logits, targets);
    let first_column = softmax.results.clone().into_tensor::<2>().narrow(1, 0, 1);
    let negative_log_likelihoods = Array::of(first_column).reshaped([targets.len()]);
    call.finish(negative_log_likelihoods, move |of_rows, _| [Some(softmax.backward(&of_rows, 1.0))])
}

struct Softmax {
    logits: Array,
    allowed: Array,
    chosen: Array,
    /// `[B, 2]`: each row's cross-entropy, and one if no class is likelier than the one chosen.
    results: Array,
}

impl Softmax {
    fn new(logits: Array, targets: &[Target]) -> Self {
        let (rows, classes) = (targets.len(), logits.len() / targets.len());
        let allowed = marks(&logits, targets.iter().map(|target| target.among.as_ref()), classes);
        let chosen = logits.upload(targets.iter().map(|target| target.chosen as u32).collect());
        let (results, matrix) = (logits.empty([rows, 2], DType::F32), MatrixLaunch::new(rows, classes));
        let grid = Grid::by_row(&logits, rows, classes);
        launch!(cross_entropy_forward, grid, logits.arg(), allowed.arg(), chosen.arg(), results.arg(), matrix);
        Self { logits, allowed, chosen, results }
    }

    /// `of_rows` has a gradient for each row's cross-entropy, or one for all.
    fn backward(&self, of_rows: &Array, scale: f32) -> Array {
        let (d_logits, rows) = (self.logits.empty_like(), self.chosen.len());
        launch!(
            cross_entropy_backward,
            Grid::flat(&d_logits, d_logits.len()),
            self.logits.arg(),
            self.allowed.arg(),
            self.chosen.arg(),
            self.results.arg(),
            of_rows.arg(),
            d_logits.arg(),
            MatrixLaunch::new(rows, d_logits.len() / rows),
            of_rows.len(),
            scale,
        );
        d_logits
    }
}

#[cube(launch)]
fn cross_entropy_forward(logits: &[f32], allowed: &[u32], chosen: &[u32], results: &mut [f32], matrix: &Matrix) {
    let (row, exists) = own_row(matrix);
    let (first, lane, lanes) = (row * matrix.width, UNIT_POS_X as usize, CUBE_DIM_X as usize);
    let of_chosen = logits[first + chosen[row] as usize];
    let mut highest = of_chosen;
    for class in range_stepped(lane, matrix.width, lanes) {
        if is_marked(allowed, matrix, row, class) {
            highest = highest.max(logits[first + class]);
        }
    }
    let mut shared = scratch::<f32>();
    highest = across_row(&mut shared, highest, true);
    let mut total = 0.0f32;
    for class in range_stepped(lane, matrix.width, lanes) {
        if is_marked(allowed, matrix, row, class) {
            total += (logits[first + class] - highest).exp();
        }
    }
    total = across_row(&mut shared, total, false);
    if exists && lane == 0 {
        results[2 * row] = highest - of_chosen + total.ln();
        results[2 * row + 1] = select(of_chosen >= highest, 1.0f32, 0.0f32);
    }
}

#[cube(launch)]
fn cross_entropy_backward(
    logits: &[f32],
    allowed: &[u32],
    chosen: &[u32],
    results: &[f32],
    of_rows: &[f32],
    d_logits: &mut [f32],
    matrix: &Matrix,
    gradients: usize,
    scale: f32,
) {
    let (row, class) = (ABSOLUTE_POS / matrix.width, ABSOLUTE_POS % matrix.width);
    if row < matrix.rows {
        let answer = chosen[row] as usize;
        let mut gradient = select(class == answer, -1.0f32, 0.0f32);
        if is_marked(allowed, matrix, row, class) {
            gradient += (logits[ABSOLUTE_POS] - logits[row * matrix.width + answer] - results[2 * row]).exp();
        }
        d_logits[ABSOLUTE_POS] = gradient * of_rows[row % gradients] * scale;
    }
}

pub fn binary_cross_entropy(logits: Tensor<2>, ones: &[Vec<usize>]) -> Tensor<1> {
    let [rows, labels] = logits.dims();
    let (call, [logits]) = Call::begin([logits.into()]);
    let (ones, sums) = (marks(&logits, ones.iter().map(Some), labels), logits.empty([rows], DType::F32));
    let (matrix, share) = (move || MatrixLaunch::new(rows, labels), (logits.len() as f32).recip());
    launch!(binary_forward, Grid::by_row(&logits, rows, labels), logits.arg(), ones.arg(), sums.arg(), matrix());
    call.finish(column_sums(&sums, 1, share), move |d_loss, _| {
        let (d_logits, grid) = (logits.empty_like(), Grid::flat(&logits, logits.len()));
        launch!(binary_backward, grid, logits.arg(), ones.arg(), d_loss.arg(), d_logits.arg(), matrix(), share);
        [Some(d_logits)]
    })
}

#[cube(launch)]
fn binary_forward(logits: &[f32], ones: &[u32], sums: &mut [f32], matrix: &Matrix) {
    let (row, exists) = own_row(matrix);
    let mut sum = 0.0f32;
    for label in range_stepped(UNIT_POS_X as usize, matrix.width, CUBE_DIM_X as usize) {
        let logit = logits[row * matrix.width + label];
        let against = select(is_marked(ones, matrix, row, label), -logit, logit);
        sum += against.max(0.0f32) + (-logit.abs()).exp().log1p();
    }
    sum = across_row(&mut scratch::<f32>(), sum, false);
    if exists && UNIT_POS_X == 0 {
        sums[row] = sum;
    }
}

#[cube(launch)]
fn binary_backward(logits: &[f32], ones: &[u32], d_loss: &[f32], d_logits: &mut [f32], matrix: &Matrix, share: f32) {
    let (row, label) = (ABSOLUTE_POS / matrix.width, ABSOLUTE_POS % matrix.width);
    if row < matrix.rows {
        let probability = 1.0 / (1.0 + (-logits[ABSOLUTE_POS]).exp());
        let truth = select(is_marked(ones, matrix, row, label), 1.0f32, 0.0f32);
        d_logits[ABSOLUTE_POS] = (probability - truth) * d_loss[0] * share;
    }
}
