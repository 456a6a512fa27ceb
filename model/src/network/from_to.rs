//! The from-square by to-square policy. Shapes: L legal moves, H hidden width.
//!
//! Each legal move gets E *traits*, from the tokens of its two squares and its plain facts. Its logit
//! is those traits weighted by the player's embedding, plus by weights that the position sets. So an
//! embedding reads as a list of tastes, and the loss is close to convex in it.

use burn::module::Module;
use burn::nn::Linear;
use burn::tensor::Tensor;

use crate::layers::Init;
use crate::menu::MoveBatch;
use crate::{Architecture, Pass, ops};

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
    pub(super) fn new(architecture: &Architecture, init: &mut Init) -> Self {
        let (width, hidden) = (architecture.transformer.width.get(), architecture.policy_hidden.get());
        let (facts, traits) = (architecture.facts_of_a_move(), architecture.embedding.get());
        let situation = width + architecture.facts_of_context();
        Self {
            // With biases of 1, the product of the two starts as nearly their sum, which is easier to learn.
            origin: Linear { bias: Some(init.filled([hidden], 1.0)), ..init.projection(width, hidden) },
            target: Linear { bias: Some(init.filled([hidden], 1.0)), ..init.projection(width, hidden) },
            facts: init.projection(facts, hidden),
            situation: Linear { bias: Some(init.filled([hidden], -1.0)), ..init.projection(situation, hidden) },
            hidden: init.linear(hidden, hidden),
            traits: init.projection(hidden, traits),
            traits_of_facts: init.projection(facts, traits),
            weights: init.zeros(situation, traits),
        }
    }

    /// From `[B, 64, D]` tokens, their `[B, D]` summary and `[B, E]` or `[1, E]` embeddings, the `[B, L]`
    /// logits and the `[B, L, E]` traits.
    pub(super) fn forward(
        &self,
        tokens: Tensor<3>,
        summary: Tensor<2>,
        embeddings: Tensor<2>,
        moves: MoveBatch,
        pass: &Pass,
    ) -> (Tensor<2>, Tensor<3>) {
        let situation = Tensor::cat(vec![summary, moves.context], 1);
        // Each is read by two layers, and converted once.
        let (tokens, facts) = (pass.precision.of(tokens), pass.precision.of(moves.facts));
        let ends = [&self.origin, &self.target].map(|layer| ops::hidden_linear(tokens.clone(), layer, pass));
        let hidden = ops::join_squares(
            ends,
            &moves.squares,
            ops::hidden_linear(facts.clone(), &self.facts, pass),
            ops::hidden_linear(situation.clone(), &self.situation, pass),
        ); // [B, L, H]
        let hidden =
            ops::gelu(ops::hidden_linear(ops::gelu(hidden, pass.transformer_mask()), &self.hidden, pass), None);
        let of_facts = ops::linear(facts, &self.traits_of_facts, pass);
        let traits = ops::residual(ops::linear(hidden, &self.traits, pass), of_facts, None);
        let weights = ops::linear(situation, &self.weights, pass) + embeddings; // [B, E]
        (ops::dot_rows(traits.clone(), weights), traits)
    }
}
