//! A pre-norm transformer whose attention may be skill-aware.

use burn::module::Module;
use burn::nn::{LayerNorm, Linear};
use burn::tensor::Tensor;

use crate::layers::Initialiser;
use crate::{ForwardContext, TransformerSizes, ops};

#[derive(Module, Debug)]
pub struct Transformer {
    blocks: Vec<Block>,
    norm: LayerNorm,
}

#[derive(Module, Debug)]
struct Block {
    attention: Attention,
    feed_forward: FeedForward,
}

#[derive(Module, Debug)]
struct Attention {
    norm: LayerNorm,
    qkv: Linear,
    skill_query: Option<Linear>,
    output: Linear,
    heads: usize,
}

#[derive(Module, Debug)]
struct FeedForward {
    norm: LayerNorm,
    hidden: Linear,
    output: Linear,
}

impl Transformer {
    pub fn new(sizes: &TransformerSizes, skill_width: Option<usize>, init: &mut Initialiser) -> Self {
        let (width, hidden) = (sizes.width.get(), sizes.hidden_width().get());
        let inner = sizes.heads.get() * sizes.head_width.get();
        let block = |_| Block {
            attention: Attention {
                norm: init.layer_norm(width),
                qkv: init.projection(width, 3 * inner),
                skill_query: skill_width.map(|skill| init.projection(skill, inner)),
                output: init.linear(inner, width),
                heads: sizes.heads.get(),
            },
            feed_forward: FeedForward {
                norm: init.layer_norm(width),
                hidden: init.linear(width, hidden),
                output: init.linear(hidden, width),
            },
        };
        Self { blocks: (0..sizes.blocks.get()).map(block).collect(), norm: init.layer_norm(width) }
    }

    /// The norm and the projection that the tokens meet first.
    pub fn entrance(&self) -> (&LayerNorm, &Linear) {
        let Attention { norm, qkv, .. } = &self.blocks[0].attention;
        (norm, qkv)
    }

    /// `[B, T, D]` in and out. `first_qkv` is what [`Self::entrance`] gives for `x`, if that is known.
    pub fn forward(
        &self,
        mut x: Tensor<3>,
        mut first_qkv: Option<Tensor<3>>,
        skill: Option<Tensor<2>>,
        ctx: &ForwardContext,
    ) -> Tensor<3> {
        for block in &self.blocks {
            let qkv = first_qkv.take().unwrap_or_else(|| block.attention.qkv(x.clone(), ctx));
            let attended = block.attention.forward(qkv, skill.clone(), ctx);
            x = ops::residual(x, attended, ctx.transformer_mask());
            let transformed = block.feed_forward.forward(x.clone(), ctx);
            x = ops::residual(x, transformed, ctx.transformer_mask());
        }
        ops::layer_norm(x, &self.norm)
    }
}

impl Attention {
    /// `[B, T, 3 inner]`.
    fn qkv(&self, x: Tensor<3>, ctx: &ForwardContext) -> Tensor<3> {
        ops::hidden_linear(ops::hidden_layer_norm(x, &self.norm, ctx), &self.qkv, ctx)
    }

    fn forward(&self, qkv: Tensor<3>, skill: Option<Tensor<2>>, ctx: &ForwardContext) -> Tensor<3> {
        // Skill-aware attention: the player shifts every token's query, and nothing else.
        let shift = self.skill_query.as_ref().zip(skill).map(|(layer, skill)| ops::linear(skill, layer, ctx));
        let attended = ops::attention(qkv, shift, self.heads, ctx.transformer_mask()); // [B, T, inner]
        ops::hidden_linear(attended, &self.output, ctx)
    }
}

impl FeedForward {
    fn forward(&self, x: Tensor<3>, ctx: &ForwardContext) -> Tensor<3> {
        let hidden = ops::hidden_linear(ops::hidden_layer_norm(x, &self.norm, ctx), &self.hidden, ctx);
        ops::hidden_linear(ops::gelu(hidden, ctx.transformer_mask()), &self.output, ctx)
    }
}
