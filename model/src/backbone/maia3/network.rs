//! Maia-3's transformer, whose tokens are the 64 squares.
//!
//! It has no position embedding. Squares learn where they are only from the geometric attention bias: a
//! summary of the board chooses, for each head, a mixture of G learned 64 x 64 templates.
//!
//! Shapes: N boards of history, H heads, K the width of the output heads, L legal moves.

use burn::module::{Module, Param};
use burn::nn::{LayerNorm, Linear};
use burn::tensor::Tensor;
use burn::tensor::activation::{relu, softmax};
use playlike_nn::{ForwardContext, ops};

use super::inputs::{Inputs, LegalMoves};

/// float32's machine epsilon, which is PyTorch's default.
const RMS_EPSILON: f64 = f32::EPSILON as f64;

#[derive(Module, Debug)]
pub struct Maia3Network {
    /// The released `token_projection`, in two parts: for a square's `12 N` pieces, and for what all squares share.
    pub project_pieces: Linear,
    pub project_shared: Linear,
    /// `[G]` to `[64 x 64]`.
    pub templates: Linear,
    pub blocks: Vec<Block>,
    pub norm: LayerNorm,
    pub from_square: Linear,
    pub to_square: Linear,
    pub promotion: Linear,
    pub summary_norm: LayerNorm,
    pub value_hidden: Linear,
    pub value: Linear,
}

#[derive(Module, Debug)]
pub struct Block {
    pub bias: AttentionBias,
    pub qkv: Linear,
    pub attention_output: Linear,
    pub attention_norm: Param<Tensor<1>>,
    pub hidden: Linear,
    pub output: Linear,
    pub output_norm: Param<Tensor<1>>,
    pub heads: usize,
}

#[derive(Module, Debug)]
pub struct AttentionBias {
    /// Without it, the board is summed up by its mean.
    pub compress: Option<Linear>,
    pub hidden: Linear,
    pub hidden_norm: LayerNorm,
    pub mixture: Linear,
    pub mixture_norm: LayerNorm,
}

impl Maia3Network {
    /// `[B, 64, D]`. `movers` are the movers' rating vectors, `[B, E]` or `[1, E]`.
    pub fn tokens(&self, inputs: &Inputs, movers: Tensor<2>, ctx: &ForwardContext) -> Tensor<3> {
        let movers = movers.expand(inputs.opponents.dims());
        let shared = Tensor::cat(inputs.clocks.iter().cloned().chain([movers, inputs.opponents.clone()]).collect(), 1);
        let mut x = ops::linear(inputs.pieces.clone(), &self.project_pieces, ctx)
            + ops::linear(shared, &self.project_shared, ctx).unsqueeze_dim(1);
        for block in &self.blocks {
            x = block.forward(x, &self.templates, ctx);
        }
        ops::layer_norm(x, &self.norm)
    }

    /// `[B, L]` logits: the product of a move's two squares, and for a promotion a term of its target.
    pub fn policy(&self, tokens: Tensor<3>, moves: &LegalMoves, ctx: &ForwardContext) -> Tensor<2> {
        let [from, to] = [&self.from_square, &self.to_square].map(|layer| ops::linear(tokens.clone(), layer, ctx));
        let scale = (to.dims()[2] as f64).sqrt();
        let promotions = ops::linear(to.clone(), &self.promotion, ctx).flatten::<2>(1, 2) * scale; // [B, 64 x 4]
        let scores = from.matmul(to.swap_dims(1, 2)).flatten::<2>(1, 2) / scale; // [B, 64 x 64]
        scores.gather(1, moves.squares.clone())
            + promotions.gather(1, moves.promotions.clone()) * moves.promotes.clone()
    }

    /// `[B, 3]`: the mover's chances of a loss, a draw and a win, in that order.
    pub fn value(&self, tokens: Tensor<3>, ctx: &ForwardContext) -> Tensor<2> {
        let summary = ops::layer_norm(tokens.mean_dim(1).squeeze_dim::<2>(1), &self.summary_norm);
        softmax(ops::linear(relu(ops::linear(summary, &self.value_hidden, ctx)), &self.value, ctx), 1)
    }
}

impl Block {
    /// Each norm follows its residual sum.
    fn forward(&self, x: Tensor<3>, templates: &Linear, ctx: &ForwardContext) -> Tensor<3> {
        let ([batch, _, width], heads) = (x.dims(), self.heads);
        let mixture = self.bias.forward(x.clone(), ctx).reshape([batch * heads, templates.weight.dims()[0]]);
        let bias = ops::linear(mixture, templates, ctx).reshape([batch, heads, 64, 64]);
        let qkv = ops::linear(x.clone(), &self.qkv, ctx);
        let [queries, keys, values] = [0, 1, 2].map(|third| {
            qkv.clone().narrow(2, third * width, width).reshape([batch, 64, heads, width / heads]).swap_dims(1, 2)
        });
        let weights = softmax((queries / ((width / heads) as f64).sqrt()).matmul(keys.swap_dims(2, 3)) + bias, 3);
        let attended = weights.matmul(values).swap_dims(1, 2).reshape([batch, 64, width]);
        let x = rms_norm(x + ops::linear(attended, &self.attention_output, ctx), &self.attention_norm);
        let hidden = ops::gelu(ops::linear(x.clone(), &self.hidden, ctx), None);
        rms_norm(x + ops::linear(hidden, &self.output, ctx), &self.output_norm)
    }
}

impl AttentionBias {
    /// `[B, H x G]`.
    fn forward(&self, x: Tensor<3>, ctx: &ForwardContext) -> Tensor<2> {
        let summary = match &self.compress {
            Some(layer) => ops::linear(x, layer, ctx).flatten(1, 2),
            None => x.mean_dim(1).squeeze_dim::<2>(1),
        };
        let hidden = ops::layer_norm(ops::gelu(ops::linear(summary, &self.hidden, ctx), None), &self.hidden_norm);
        ops::layer_norm(ops::gelu(ops::linear(hidden, &self.mixture, ctx), None), &self.mixture_norm)
    }
}

fn rms_norm(x: Tensor<3>, weight: &Param<Tensor<1>>) -> Tensor<3> {
    x.clone() * (x.square().mean_dim(2) + RMS_EPSILON).sqrt().recip() * weight.val().unsqueeze()
}
