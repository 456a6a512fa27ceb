//! The from-square by to-square policy. Shapes: L legal moves, H hidden width.
//!
//! Each legal move gets a vector of E numbers, its move embedding, from the tokens of its two squares and its
//! plain features. Its logit is the dot product of that vector with the player's embedding, plus with weights that
//! the position sets. So the loss is close to convex in the player's embedding.

use burn::module::Module;
use burn::nn::Linear;
use burn::tensor::Tensor;
use playlike_nn::{ForwardContext, Initialiser, ops};

use crate::Architecture;
use crate::legal_moves::MoveBatch;

/// Stored models have these names: `facts` are the move features, and `traits` the move embeddings.
#[derive(Module, Debug)]
pub struct FromTo {
    origin: Linear,
    target: Linear,
    facts: Linear,
    situation: Linear,
    hidden: Linear,
    traits: Linear,
    traits_of_facts: Linear,
    weights: Linear,
}

impl FromTo {
    pub(super) fn new(architecture: &Architecture, init: &mut Initialiser) -> Self {
        let (width, hidden) = (architecture.transformer.width.get(), architecture.policy_hidden.get());
        let (features, embedding) = (architecture.features_of_a_move(), architecture.embedding.get());
        let situation = width + architecture.features_of_context();
        Self {
            // With biases of 1, the product of the two starts as nearly their sum, which is easier to learn.
            origin: Linear { bias: Some(init.filled([hidden], 1.0)), ..init.projection(width, hidden) },
            target: Linear { bias: Some(init.filled([hidden], 1.0)), ..init.projection(width, hidden) },
            facts: init.projection(features, hidden),
            situation: Linear { bias: Some(init.filled([hidden], -1.0)), ..init.projection(situation, hidden) },
            hidden: init.linear(hidden, hidden),
            traits: init.projection(hidden, embedding),
            traits_of_facts: init.projection(features, embedding),
            weights: init.zeros(situation, embedding),
        }
    }

    /// From `[B, 64, D]` tokens, their `[B, D]` summary and `[B, E]` or `[1, E]` embeddings, the `[B, L]`
    /// logits and the `[B, L, E]` move embeddings.
    pub(super) fn forward(
        &self,
        tokens: Tensor<3>,
        summary: Tensor<2>,
        embeddings: Tensor<2>,
        moves: MoveBatch,
        ctx: &ForwardContext,
    ) -> (Tensor<2>, Tensor<3>) {
        let situation = Tensor::cat(vec![summary, moves.context], 1);
        // Each is read by two layers, and converted once.
        let (tokens, features) = (ctx.precision.of(tokens), ctx.precision.of(moves.features));
        let ends = [&self.origin, &self.target].map(|layer| ops::hidden_linear(tokens.clone(), layer, ctx));
        let hidden = ops::join_squares(
            ends,
            &moves.squares,
            ops::hidden_linear(features.clone(), &self.facts, ctx),
            ops::hidden_linear(situation.clone(), &self.situation, ctx),
        ); // [B, L, H]
        let hidden = ops::gelu(ops::hidden_linear(ops::gelu(hidden, ctx.transformer_mask()), &self.hidden, ctx), None);
        let of_features = ops::linear(features, &self.traits_of_facts, ctx);
        let move_embeddings = ops::residual(ops::linear(hidden, &self.traits, ctx), of_features, None);
        let weights = ops::linear(situation, &self.weights, ctx) + embeddings; // [B, E]
        (ops::dot_rows(move_embeddings.clone(), weights), move_embeddings)
    }
}
