//! Attention on the CPU: one task for each query head of each sequence, in blocks of queries that skip the keys
//! which none of them sees.

use std::ops::Range;
use std::sync::Arc;

use burn::tensor::Tensor;
use playlike_nn::ops::cpu::call::{Buffer, Call};
use playlike_nn::ops::cpu::matmul::{Matrix, matmul};
use playlike_nn::ops::cpu::simd::{add_scaled, dot, par_fill, softmax, vectorised};
use rayon::prelude::*;

use super::{Layout, is_tracked};

const QUERIES_PER_BLOCK: usize = 64;

#[derive(Clone)]
pub struct Kernel {
    pub layout: Layout,
    /// As [`crate::rope::Rope::turns`] gives them.
    pub turns: Arc<[f32]>,
}

/// One sequence's rotated keys and its values, for one head: `[P + T, width]` each.
struct KeysAndValues([Vec<f32>; 2]);

/// What the backward pass needs of one query head.
struct Attended {
    /// `[T, width]`, rotated and scaled.
    queries: Vec<f32>,
    /// For each block, `[its queries, its keys]`.
    weights: Vec<Vec<f32>>,
}

impl Kernel {
    pub fn forward(&self, qkv: Tensor<2>, past: Option<Tensor<2>>) -> Tensor<2> {
        let (Layout { heads, sequences, tokens, .. }, is_tracked) = (self.layout, is_tracked(&qkv));
        let ((call, [qkv]), past) = (Call::begin([qkv.into()]), past.map(Buffer::of));
        let gather = |number| self.keys_and_values(&qkv, past.as_deref().unwrap_or_default(), number);
        let memories: Vec<_> = (0..sequences * heads.keys).into_par_iter().map(gather).collect();
        let attend = |number| self.attend(&qkv, number, &memories[self.key_head_of(number)], is_tracked);
        let (mixed, attended): (Vec<_>, Vec<_>) = (0..sequences * heads.queries).into_par_iter().map(attend).unzip();

        let shape @ [rows, width] = [sequences * tokens, heads.starts()[1]];
        let y = par_fill(rows, width, |y, range| {
            for (y, row) in y.chunks_exact_mut(width).zip(range.start / width..) {
                for (y, mixed) in y.chunks_exact_mut(heads.width).zip(&mixed[row / tokens * heads.queries..]) {
                    y.copy_from_slice(&mixed[row % tokens * heads.width..][..heads.width]);
                }
            }
        });
        let kernel = self.clone();
        call.finish(Buffer::new(y, shape), move |dy, _| [Some(kernel.backward(dy, &attended, &memories))])
    }

    /// Heads are numbered through all sequences.
    fn key_head_of(&self, query_head: usize) -> usize {
        query_head / (self.layout.heads.queries / self.layout.heads.keys)
    }

    /// Each block's queries, and the keys that any of them sees.
    fn blocks(&self) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
        (0..self.layout.tokens).step_by(QUERIES_PER_BLOCK).map(|first| {
            let end = self.layout.tokens.min(first + QUERIES_PER_BLOCK);
            (first..end, self.layout.visible(first).start..self.layout.visible(end - 1).end)
        })
    }

    fn rows<'a>(&self, values: &'a [f32], rows: &Range<usize>) -> Matrix<'a> {
        let width = self.layout.heads.width;
        Matrix::dense(&values[rows.start * width..rows.end * width], width)
    }

    /// Rotates rows that begin at `position`, and scales them. A `direction` of -1 undoes the rotation.
    fn rotate(&self, rows: &mut [f32], position: usize, direction: f32, scale: f32) {
        let width = self.layout.heads.width;
        vectorised!(for (row, turns) in
            rows.chunks_exact_mut(width).zip(self.turns[position * width..].chunks_exact(width))
        {
            let (first, second) = row.split_at_mut(width / 2);
            for ((a, b), (cosine, sine)) in first.iter_mut().zip(second).zip(turns.iter().zip(&turns[width / 2..])) {
                let (cosine, sine) = (cosine * scale, sine * direction * scale);
                (*a, *b) = (*a * cosine - *b * sine, *b * cosine + *a * sine);
            }
        });
    }

    fn query_scale(&self) -> f32 {
        (self.layout.heads.width as f32).sqrt().recip()
    }

    /// One head's part of each of a sequence's rows, from `column` on.
    fn head_rows<'a>(&self, qkv: &'a [f32], sequence: usize, column: usize) -> impl Iterator<Item = &'a [f32]> {
        let Layout { heads, tokens, .. } = self.layout;
        qkv.chunks_exact(heads.starts()[3])
            .skip(sequence * tokens)
            .take(tokens)
            .map(move |row| &row[column..][..heads.width])
    }

    fn keys_and_values(&self, qkv: &[f32], past: &[f32], number: usize) -> KeysAndValues {
        let heads = self.layout.heads;
        let ([_, keys, values, end], offset) = (heads.starts(), number % heads.keys * heads.width);
        let mut both = [keys, values].map(|start| {
            let earlier = past.chunks_exact(end - keys).map(|row| &row[start - keys + offset..][..heads.width]);
            Vec::from_iter(earlier.chain(self.head_rows(qkv, number / heads.keys, start + offset))).concat()
        });
        self.rotate(&mut both[0], 0, 1.0, 1.0);
        KeysAndValues(both)
    }

    /// `[T, width]`.
    fn attend(&self, qkv: &[f32], number: usize, memory: &KeysAndValues, keeps: bool) -> (Vec<f32>, Attended) {
        let (heads, KeysAndValues([keys, values])) = (self.layout.heads, memory);
        let mut queries =
            Vec::from_iter(self.head_rows(qkv, number / heads.queries, number % heads.queries * heads.width)).concat();
        self.rotate(&mut queries, self.layout.past, 1.0, self.query_scale());
        let (mut mixed, mut kept) = (vec![0.0; queries.len()], Vec::new());
        for (block, seen) in self.blocks() {
            let mut weights = vec![0.0; block.len() * seen.len()];
            matmul(&mut weights, seen.len(), self.rows(&queries, &block), self.rows(keys, &seen).transposed());
            vectorised!(for (row, token) in weights.chunks_exact_mut(seen.len()).zip(block.clone()) {
                let visible = self.layout.visible(token);
                let (first, end) = (visible.start - seen.start, visible.end - seen.start);
                softmax(&mut row[first..end]);
                row[..first].fill(0.0);
                row[end..].fill(0.0);
            });
            let target = &mut mixed[block.start * heads.width..];
            matmul(target, heads.width, Matrix::dense(&weights, seen.len()), self.rows(values, &seen));
            kept.extend(keeps.then_some(weights));
        }
        (mixed, Attended { queries, weights: kept })
    }

    fn backward(&self, dy: &[f32], attended: &[Attended], memories: &[KeysAndValues]) -> Vec<f32> {
        let Layout { heads, sequences, tokens, past, .. } = self.layout;
        let of_head = |(number, head)| self.head_gradients(dy, number, head, &memories[self.key_head_of(number)]);
        let gradients: Vec<_> = attended.par_iter().enumerate().map(of_head).collect();
        let [_, keys, values, width] = heads.starts();
        par_fill(sequences * tokens, width, |d_qkv, range| {
            vectorised!(for (d_qkv, row) in d_qkv.chunks_exact_mut(width).zip(range.start / width..) {
                let (token, own) = (row % tokens, &gradients[row / tokens * heads.queries..][..heads.queries]);
                for (head, parts) in own.iter().enumerate() {
                    let shared = self.key_head_of(head) * heads.width;
                    let places =
                        [(head * heads.width, token), (keys + shared, past + token), (values + shared, past + token)];
                    for ((column, position), part) in places.into_iter().zip(parts) {
                        add_scaled(&mut d_qkv[column..][..heads.width], 1.0, &part[position * heads.width..]);
                    }
                }
            });
        })
    }

    /// Of the head's queries, and its share in those of its keys and values.
    fn head_gradients(&self, dy: &[f32], number: usize, head: &Attended, memory: &KeysAndValues) -> [Vec<f32>; 3] {
        let (Layout { heads, tokens, past, .. }, KeysAndValues([keys, values])) = (self.layout, memory);
        let (width, stride) = (heads.width, heads.starts()[1]);
        let dy = &dy[number / heads.queries * tokens * stride + number % heads.queries * width..];
        let [mut d_queries, mut d_keys, mut d_values] = [&head.queries, keys, values].map(|like| vec![0.0; like.len()]);
        let mut term = vec![0.0; keys.len()];
        for ((block, seen), weights) in self.blocks().zip(&head.weights) {
            let dy = Matrix::strided(&dy[block.start * stride..], block.len(), width, stride);
            let mut d_scores = vec![0.0; weights.len()];
            matmul(&mut d_scores, seen.len(), dy, self.rows(values, &seen).transposed());
            vectorised!(for (row, weights) in
                d_scores.chunks_exact_mut(seen.len()).zip(weights.chunks_exact(seen.len()))
            {
                let mean = dot(row, weights);
                row.iter_mut().zip(weights).for_each(|(each, weight)| *each = (*each - mean) * weight);
            });
            let [d_scores, weights] = [&d_scores, weights].map(|each| Matrix::dense(each, seen.len()));
            matmul(&mut d_queries[block.start * width..], width, d_scores, self.rows(keys, &seen));
            for (sum, left, right) in
                [(&mut d_keys, d_scores, self.rows(&head.queries, &block)), (&mut d_values, weights, dy)]
            {
                matmul(&mut term, width, left.transposed(), right);
                vectorised!(add_scaled(&mut sum[seen.start * width..seen.end * width], 1.0, &term));
            }
        }
        self.rotate(&mut d_queries, past, -1.0, self.query_scale());
        self.rotate(&mut d_keys, 0, -1.0, 1.0);
        [d_queries, d_keys, d_values]
    }
}
