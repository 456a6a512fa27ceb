//! Self-attention with rotary positions and grouped queries.

use std::sync::{Arc, OnceLock};

use burn::tensor::activation::softmax;
use burn::tensor::{Device, Tensor};
use playlike_nn::Precision;
use playlike_nn::ops::Operation;
use playlike_nn::tensors::floats;

use super::attention_kernel::Kernel;
use super::{Layout, is_fused};
use crate::rope::Rope;

const RULED_OUT: f32 = -1e30;

/// What all layers of one pass have in common.
pub struct Attention {
    kernel: Kernel,
    precision: Precision,
    tables: OnceLock<Tables>,
}

/// For the stock form.
struct Tables {
    /// `[1, 1, P + T, width]`.
    turns: Tensor<4>,
    /// `[1, 1, T, P + T]`.
    mask: Tensor<4>,
}

impl Attention {
    pub fn new(layout: Layout, rope: &Rope, precision: Precision) -> Self {
        Self {
            kernel: Kernel { layout, turns: Arc::from(rope.turns(layout.positions())) },
            precision,
            tables: OnceLock::new(),
        }
    }

    /// From `[N, queries + keys + values]` to `[N, queries]`. `past` has `[P, keys + values]`, not yet rotated.
    pub fn forward(&self, qkv: Tensor<2>, past: Option<Tensor<2>>) -> Tensor<2> {
        if is_fused(Operation::Attention, &qkv.device()) {
            self.kernel.forward(qkv, past)
        } else {
            self.stock(qkv, past)
        }
    }

    /// The part of `qkv` that a later pass needs as its past.
    pub fn keys_and_values(&self, qkv: Tensor<2>) -> Tensor<2> {
        let [_, keys, _, end] = self.kernel.layout.heads.starts();
        qkv.narrow(1, keys, end - keys)
    }

    fn stock(&self, qkv: Tensor<2>, past: Option<Tensor<2>>) -> Tensor<2> {
        let layout @ Layout { heads, sequences, tokens, .. } = self.kernel.layout;
        let (Tables { turns, mask }, positions) = (self.tables(&qkv.device()), layout.positions());
        let by_head = |x: Tensor<2>, length, count| x.reshape([sequences, length, count, heads.width]).swap_dims(1, 2);

        let queries = by_head(qkv.clone().narrow(1, 0, heads.starts()[1]), tokens, heads.queries);
        let queries = rotated(queries, turns.clone().narrow(2, layout.past, tokens)) / (heads.width as f64).sqrt();
        let past = past.map(|past| by_head(past.repeat_dim(0, sequences), layout.past, 2 * heads.keys));
        let own = by_head(self.keys_and_values(qkv), tokens, 2 * heads.keys);
        let both = past.into_iter().fold(own, |own, past| Tensor::cat(vec![past, own], 2)); // [B, 2 key heads, P + T, width]
        let keys = rotated(both.clone().narrow(1, 0, heads.keys), turns.clone());
        let values = both.narrow(1, heads.keys, heads.keys);

        // The query heads of a group are stacked as more rows, so that no key is repeated.
        let grouped =
            |x: Tensor<4>, width| x.reshape([sequences, heads.keys, heads.queries / heads.keys * tokens, width]);
        let times = |a: Tensor<4>, b| Precision::F32.of(self.precision.of(a).matmul(self.precision.of(b)));
        let scores = times(grouped(queries, heads.width), keys.transpose());
        let weights = softmax(scores.reshape([sequences, heads.queries, tokens, positions]) + mask.clone(), 3);
        let mixed = times(grouped(weights, positions), values).reshape([sequences, heads.queries, tokens, heads.width]);
        mixed.swap_dims(1, 2).reshape([sequences * tokens, heads.starts()[1]])
    }

    fn tables(&self, device: &Device) -> &Tables {
        self.tables.get_or_init(|| {
            let Kernel { layout, turns } = &self.kernel;
            let mut mask = vec![RULED_OUT; layout.tokens * layout.positions()];
            mask.chunks_mut(layout.positions())
                .enumerate()
                .for_each(|(token, row)| row[layout.visible(token)].fill(0.0));
            Tables {
                turns: floats(turns.to_vec(), [1, 1, layout.positions(), layout.heads.width], device)
                    .without_autodiff(),
                mask: floats(mask, [1, 1, layout.tokens, layout.positions()], device).without_autodiff(),
            }
        })
    }
}

fn rotated(x: Tensor<4>, turns: Tensor<4>) -> Tensor<4> {
    let half = x.dims()[3] / 2;
    let [[first, second], [cosine, sine]] =
        [x, turns].map(|both| [0, half].map(|start| both.clone().narrow(3, start, half)));
    Tensor::cat(vec![first.clone() * cosine.clone() - second.clone() * sine.clone(), second * cosine + first * sine], 3)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::testing::{assert_agree, matrix};
    use crate::ops::{Heads, Reach};

    #[test]
    fn the_fused_form_agrees_with_the_stock_one() {
        for (sequences, tokens, past, keys, reach) in [
            (1, 1, 0, 4, Reach::Causal),
            (2, 150, 0, 2, Reach::Causal),
            (3, 5, 70, 1, Reach::Causal),
            (1, 1, 9, 2, Reach::Causal),
            (2, 140, 0, 4, Reach::Window(3)),
            (1, 70, 0, 4, Reach::Window(usize::MAX)),
        ] {
            let heads = Heads { queries: 4, keys, width: 6 };
            let layout = Layout { heads, sequences, tokens, past, reach };
            let attention = Attention::new(layout, &Rope::plain(100.0, 6), Precision::F32);
            let past = (past > 0).then(|| matrix([past, 12 * keys], 3));
            let fused = |[x]: [Tensor<2>; 1]| attention.kernel.forward(x * 2.0, past.clone());
            let stock = |[x]: [Tensor<2>; 1]| attention.stock(x * 2.0, past.clone());
            assert_agree([[sequences * tokens, heads.starts()[3]]], [&fused, &stock], 2e-5);
        }
    }
}
