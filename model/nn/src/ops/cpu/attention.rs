//! Attention for short sequences, one head at a time while it is in cache. The backward pass works
//! the weights out again, which is cheaper than keeping them.

use burn::tensor::Tensor;

use super::call::{Buffer, Call, Input};
use super::elementwise::drop_in_place;
use super::matmul::{Matrix, matmul};
use super::simd::{add_scaled, dot, par_fill, softmax, vectorised};
use crate::ops::DropMask;

// The thirds of a row of `qkv`.
const QUERIES: usize = 0;
const KEYS: usize = 1;
const VALUES: usize = 2;

pub fn attention(qkv: Tensor<3>, shift: Option<Tensor<2>>, heads: usize, mask: Option<DropMask>) -> Tensor<3> {
    let [batch, tokens, thrice] = qkv.dims();
    let (inner, has_shift, qkv) = (thrice / 3, shift.is_some(), Input::from(qkv));
    let shift = shift.map_or(qkv.clone(), Input::from);
    let (call, [qkv, shift]) = Call::begin([qkv, shift]);
    let sizes = Layer { qkv: &[], shift: None, mask, tokens, heads, inner, width: inner / heads };

    let layer = Layer { qkv: &qkv, shift: has_shift.then_some(&shift), ..sizes };
    let y = layer.by_sequence(batch, inner, |sequence, y, scratch| vectorised!(layer.forward(sequence, y, scratch)));
    call.finish(Buffer::new(y, [batch, tokens, inner]), move |dy, _| {
        let layer = Layer { qkv: &qkv, shift: has_shift.then_some(&shift), ..sizes };
        let d_qkv = layer.by_sequence(batch, thrice, |sequence, d_qkv, scratch| {
            vectorised!(layer.backward(sequence, &dy[sequence * tokens * inner..], d_qkv, scratch));
        });
        let d_shift = layer.shift.map(|shift| {
            let mut d_shift = vec![0.0; shift.len()];
            for (token, row) in d_qkv.chunks(thrice).enumerate() {
                add_scaled(&mut d_shift[token / tokens * inner % shift.len()..][..inner], 1.0, row);
            }
            d_shift
        });
        [Some(d_qkv), d_shift]
    })
}

#[derive(Clone, Copy)]
struct Layer<'a> {
    qkv: &'a [f32],
    shift: Option<&'a [f32]>,
    mask: Option<DropMask>,
    tokens: usize,
    heads: usize,
    inner: usize,
    /// Of one head.
    width: usize,
}

/// One head's intermediate values.
struct Scratch {
    /// `[T, width]`, shifted.
    queries: Vec<f32>,
    /// `[T, T]`: before dropout, after it, and the gradient.
    weights: Vec<f32>,
    kept: Vec<f32>,
    gradient: Vec<f32>,
}

impl Scratch {
    fn new(layer: &Layer) -> Self {
        let square = || vec![0.0; layer.tokens * layer.tokens];
        Self { queries: vec![0.0; layer.tokens * layer.width], weights: square(), kept: square(), gradient: square() }
    }
}

impl Layer<'_> {
    /// A new `[batch, T, width]` array, of which `fill` gets each sequence.
    fn by_sequence(
        &self,
        batch: usize,
        width: usize,
        fill: impl Fn(usize, &mut [f32], &mut Scratch) + Sync,
    ) -> Vec<f32> {
        let size = self.tokens * width;
        par_fill(batch, size, |values, range| {
            let scratch = &mut Scratch::new(self);
            values
                .chunks_mut(size)
                .zip(range.start / size..)
                .for_each(|(values, number)| fill(number, values, scratch));
        })
    }

    #[inline(always)]
    fn forward(&self, sequence: usize, y: &mut [f32], scratch: &mut Scratch) {
        for head in 0..self.heads {
            self.weigh(sequence, head, scratch);
            let kept = Matrix::dense(&scratch.kept, self.tokens);
            matmul(&mut y[head * self.width..], self.inner, kept, self.part(sequence, head, VALUES));
        }
    }

    #[inline(always)]
    fn backward(&self, sequence: usize, dy: &[f32], d_qkv: &mut [f32], scratch: &mut Scratch) {
        let Self { tokens, inner, width, .. } = *self;
        for head in 0..self.heads {
            self.weigh(sequence, head, scratch);
            let Scratch { queries, weights, kept, gradient } = scratch;
            let start = |third: usize| third * inner + head * width;
            let dy = Matrix::strided(&dy[head * width..], tokens, width, inner);
            matmul(&mut d_qkv[start(VALUES)..], 3 * inner, Matrix::dense(kept, tokens).transposed(), dy);

            // Back through dropout and the softmax, to the scores.
            matmul(gradient, tokens, dy, self.part(sequence, head, VALUES).transposed());
            let rows = weights.chunks_exact(tokens).zip(kept.chunks_exact(tokens));
            for (gradient, (weights, kept)) in gradient.chunks_exact_mut(tokens).zip(rows) {
                let expected = dot(gradient, kept);
                for ((gradient, weight), kept) in gradient.iter_mut().zip(weights).zip(kept) {
                    *gradient = (*gradient * kept - expected * weight) * self.scale();
                }
            }
            let of_scores = Matrix::dense(gradient, tokens);
            matmul(&mut d_qkv[start(QUERIES)..], 3 * inner, of_scores, self.part(sequence, head, KEYS));
            matmul(&mut d_qkv[start(KEYS)..], 3 * inner, of_scores.transposed(), Matrix::dense(queries, width));
        }
    }

    /// Fills in the scratch's queries, weights and kept weights.
    #[inline(always)]
    fn weigh(&self, sequence: usize, head: usize, scratch: &mut Scratch) {
        let Self { tokens, inner, width, .. } = *self;
        let Scratch { queries, weights, kept, .. } = scratch;
        let rows = self.qkv[sequence * tokens * 3 * inner + head * width..].chunks(3 * inner);
        for (query, row) in queries.chunks_exact_mut(width).zip(rows) {
            query.copy_from_slice(&row[..width]);
            if let Some(shift) = self.shift {
                add_scaled(query, 1.0, &shift[sequence * inner % shift.len() + head * width..]);
            }
        }
        matmul(weights, tokens, Matrix::dense(queries, width), self.part(sequence, head, KEYS).transposed());
        for score in weights.iter_mut() {
            *score *= self.scale();
        }
        for row in weights.chunks_exact_mut(tokens) {
            softmax(row);
        }
        kept.copy_from_slice(weights);
        drop_in_place(kept, (sequence * self.heads + head) * tokens * tokens, self.mask);
    }

    /// One head's `[T, width]` queries, keys or values.
    #[inline(always)]
    fn part(&self, sequence: usize, head: usize, third: usize) -> Matrix<'_> {
        let first = (sequence * self.tokens * 3 + third) * self.inner + head * self.width;
        Matrix::strided(&self.qkv[first..], self.tokens, self.width, 3 * self.inner)
    }

    #[inline(always)]
    fn scale(&self) -> f32 {
        (self.width as f32).sqrt().recip()
    }
}
