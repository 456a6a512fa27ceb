//! The two cross-entropies. Each finds its gradient along with its value.

use burn::tensor::{Device, Tensor};

use super::call::{Buffer, Call};
use super::simd::{exp_of_negative, par_chunks_of_new, par_fill_and_sum, polynomial, softmax, sum_of, vectorised};
use crate::ops::Target;
use crate::tensors::floats;

pub fn cross_entropy(logits: Tensor<2>, targets: &[Target]) -> (Tensor<1>, Tensor<1>) {
    let [rows, classes] = logits.dims();
    let (call, [logits]) = Call::begin([logits.into()]);
    let (gradient, sums) = par_fill_and_sum(rows, classes, 2, |gradient, range, sums| {
        let by_row = logits[range.clone()].chunks_exact(classes).zip(&targets[range.start / classes..]);
        vectorised!(for (gradient, (logits, target)) in gradient.chunks_exact_mut(classes).zip(by_row) {
            sums[0] += surprisal(gradient, logits, target);
            let of_chosen = gradient[target.chosen];
            let likelier = sum_of(gradient, gradient, |other, _| f32::from(other > of_chosen));
            sums[1] += f32::from(likelier == 0.0);
            gradient[target.chosen] -= 1.0;
        });
    });
    let hits = floats(vec![sums[1] / rows as f32], [1], &Device::flex());
    (mean(call, sums[0], gradient, rows), hits)
}

pub fn negative_log_likelihoods(logits: Tensor<2>, targets: &[Target]) -> Tensor<1> {
    let [rows, classes] = logits.dims();
    let (call, [logits]) = Call::begin([logits.into()]);
    let (mut gradient, negative_log_likelihoods) =
        par_chunks_of_new(rows * classes, classes, |row, gradient: &mut [f32]| {
            let mut loss = 0.0;
            vectorised!(loss = surprisal(gradient, &logits[row * classes..][..classes], &targets[row]));
            gradient[targets[row].chosen] -= 1.0;
            loss
        });
    call.finish(Buffer::new(negative_log_likelihoods, [rows]), move |of_rows, _| {
        for (row, factor) in gradient.chunks_exact_mut(classes).zip(of_rows).filter(|&(_, &factor)| factor != 1.0) {
            row.iter_mut().for_each(|value| *value *= factor);
        }
        [Some(gradient)]
    })
}

/// One row's cross-entropy. `probabilities` come as zeros, and are filled in.
#[inline(always)]
fn surprisal(probabilities: &mut [f32], logits: &[f32], target: &Target) -> f32 {
    let log_total = match &target.among {
        None => {
            probabilities.copy_from_slice(logits);
            softmax(probabilities)
        }
        Some(among) => {
            let mut allowed: Vec<f32> = among.iter().map(|&class| logits[class]).collect();
            let log_total = softmax(&mut allowed);
            among.iter().zip(allowed).for_each(|(&class, probability)| probabilities[class] = probability);
            log_total
        }
    };
    log_total - logits[target.chosen]
}

pub fn binary_cross_entropy(logits: Tensor<2>, ones: &[Vec<usize>]) -> Tensor<1> {
    let [rows, labels] = logits.dims();
    let (call, [logits]) = Call::begin([logits.into()]);
    let (gradient, sums) = par_fill_and_sum(rows, labels, 1, |gradient, range, sums| {
        let by_row = logits[range.clone()].chunks_exact(labels).zip(&ones[range.start / labels..]);
        vectorised!(for (gradient, (logits, ones)) in gradient.chunks_exact_mut(labels).zip(by_row) {
            // First as if every label were zero; the few ones are put right afterwards.
            for (gradient, logit) in gradient.iter_mut().zip(logits) {
                *gradient = exp_of_negative(-logit.abs());
            }
            sums[0] += sum_of(logits, gradient, softplus);
            for (gradient, &logit) in gradient.iter_mut().zip(logits) {
                *gradient = if logit < 0.0 { *gradient } else { 1.0 } / (1.0 + *gradient);
            }
            for &label in ones {
                sums[0] -= logits[label];
                gradient[label] -= 1.0;
            }
        });
    });
    mean(call, sums[0], gradient, rows * labels)
}

/// `ln(1 + exp(x))`, given `small = exp(-|x|)`.
#[inline(always)]
fn softplus(x: f32, small: f32) -> f32 {
    // ln(1 + u) = 2 artanh(s), with s = u / (2 + u) at most a third.
    let s = small / (2.0 + small);
    let series = polynomial(s * s, [1.0 / 13.0, 1.0 / 11.0, 1.0 / 9.0, 1.0 / 7.0, 1.0 / 5.0, 1.0 / 3.0, 1.0]);
    2.0 * s * series + if x < 0.0 { 0.0 } else { x }
}

/// The mean of `count` terms, from their total and its gradient.
fn mean(call: Call<1>, total: f32, mut gradient: Vec<f32>, count: usize) -> Tensor<1> {
    call.finish(Buffer::new(vec![total / count as f32], [1]), move |of_mean, _| {
        let factor = of_mean[0] / count as f32;
        gradient.iter_mut().for_each(|value| *value *= factor);
        [Some(gradient)]
    })
}
