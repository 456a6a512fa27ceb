//! One decoder layer of a Llama.

use burn::tensor::{Device, Tensor};

use crate::ops::{Arithmetic, Attention, FrozenLinear, LowRank, RmsNorm, swiglu};
use crate::shards::Shards;
use crate::{Adapter, LlamaConfig, LlamaError, Projection};

pub struct Layer {
    attention_norm: RmsNorm,
    feed_forward_norm: RmsNorm,
    /// As [`Projection::FUSED`] lists them.
    products: Vec<FrozenLinear>,
}

impl Layer {
    pub fn load(
        number: usize,
        shards: &mut Shards,
        config: &LlamaConfig,
        adapter: Option<&Adapter>,
        arithmetic: Arithmetic,
        device: &Device,
    ) -> Result<Self, LlamaError> {
        let mut products = Vec::new();
        for fused in Projection::FUSED {
            let mut stacked = Vec::new();
            for &projection in fused {
                let mut weight =
                    shards.widened(&(projection.module(number) + ".weight"), &config.shape_of(projection))?;
                adapter.iter().for_each(|adapter| adapter.merge_into(&mut weight, number, projection));
                stacked.append(&mut weight);
            }
            products.push(FrozenLinear::new(stacked, config.shape_of(fused[0])[1], arithmetic, device));
        }
        let mut norm = |name| {
            let gamma = shards.widened(&format!("model.layers.{number}.{name}.weight"), &[config.width]);
            gamma.map(|gamma| RmsNorm::new(gamma, config.norm_epsilon, device))
        };
        Ok(Self {
            attention_norm: norm("input_layernorm")?,
            feed_forward_norm: norm("post_attention_layernorm")?,
            products,
        })
    }

    /// `[N, D]` to `[N, D]`. Also gives the queries, keys and values.
    pub fn forward(
        &self,
        x: Tensor<2>,
        attention: &Attention,
        past: Option<Tensor<2>>,
        updates: [Option<LowRank>; 4],
    ) -> (Tensor<2>, Tensor<2>) {
        let product = |number: usize, x| self.products[number].forward(x, updates[number].clone());
        let qkv = product(0, self.attention_norm.forward(x.clone()));
        let x = product(1, attention.forward(qkv.clone(), past)) + x;
        (product(3, swiglu(product(2, self.feed_forward_norm.forward(x.clone())))) + x, qkv)
    }
}
