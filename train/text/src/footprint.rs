//! An estimate of the memory that a step of enrichment takes, from the sizes alone.

use playlike_llama::{Arithmetic, LlamaConfig, TOKENS_PER_CHUNK};
use serde::Serialize;

use crate::Config;

/// Each in bytes.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Footprint {
    pub frozen_weights: u128,
    /// What trains, with its gradients and moments.
    pub trainable: u128,
    pub activations: u128,
    pub logits: u128,
    /// With a fifth more, for the allocator's waste.
    pub total: u128,
}

pub fn lora_parameters(Config { enrich, .. }: &Config, sizes: &LlamaConfig) -> u128 {
    let sides = playlike_llama::Projection::ALL
        .into_iter()
        .filter(|each| enrich.lora.targets.contains(each))
        .flat_map(|each| sizes.shape_of(each));
    sides.sum::<usize>() as u128 * enrich.lora.rank as u128 * sizes.layers as u128
}

impl Footprint {
    pub fn of(config: &Config, sizes: &LlamaConfig, is_cpu: bool) -> Self {
        let [width, feed_forward, layers, vocabulary, heads, key_heads, head_width] = [
            sizes.width,
            sizes.feed_forward,
            sizes.layers,
            sizes.vocabulary,
            sizes.heads.queries,
            sizes.heads.keys,
            sizes.heads.width,
        ]
        .map(|size| size as u128);
        let (window, qkv) = (config.data.window as u128 + 1, (heads + 2 * key_heads) * head_width);
        let tokens = config.enrich.optimisation().examples_at_once(1) as u128 * window;

        let frozen_weights = match (is_cpu, config.precision) {
            // Packed once for each direction. The embedding table is on the host either way.
            (true, Arithmetic::F32) => 8 * sizes.product_weights() + 2 * vocabulary * width,
            (true, _) => 4 * sizes.product_weights() + 2 * vocabulary * width,
            (false, Arithmetic::Bf16) => 2 * sizes.product_weights(),
            (false, _) => 4 * sizes.product_weights(),
        };
        // The fused kernels keep only their inputs. A GPU keeps every step's result, attention's scores among them.
        let of_layer = match is_cpu {
            true => 6 * width + qkv + 3 * feed_forward + heads * window / 2,
            false => 16 * width + 8 * qkv + 10 * feed_forward + 6 * heads * window,
        };
        // With one more layer's worth for the backward pass.
        let kept = if config.recompute { layers * width + 2 * of_layer } else { (layers + 1) * of_layer };
        // Weights, two moments, two sets of gradients, and the stacked factors with theirs, which are half zeros.
        let (trainable, activations) = (4 * 9 * lora_parameters(config, sizes), 4 * tokens * kept);
        let logits = 4 * 6 * tokens.min(TOKENS_PER_CHUNK as u128) * vocabulary;
        Self {
            frozen_weights,
            trainable,
            activations,
            logits,
            total: (frozen_weights + trainable + activations + logits) * 6 / 5,
        }
    }
}
