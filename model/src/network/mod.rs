//! Maia-2's network: `backbone -> tokens -> skill-aware transformer -> heads`.
//!
//! The backbone does not know who is playing. So the network is used in two halves, [`Network::encode`]
//! and [`Network::forward`], and the first is the same for everyone.
//!
//! Over a backbone that predicts moves itself, the heads learn a correction. The tokens are its channels, as in
//! Maia-2, or the 64 squares, with a from-square by to-square policy.

mod encoding;
mod from_to;
mod heads;
mod shortcut;
mod tokens;

use std::sync::Arc;

use burn::module::{Module, Param};
use burn::nn::LayerNorm;
use burn::tensor::activation::softmax;
use burn::tensor::{Device, Int, Tensor};
use playlike_chess::Situation;
use playlike_nn::{ForwardContext, Initialiser, Transformer, ops};

pub use self::encoding::{EncodedBatch, Features};
use self::from_to::FromTo;
use self::heads::Heads;
use self::shortcut::Shortcut;
use self::tokens::Tokenizer;
use crate::architecture::Tokenisation;
use crate::backbone::{Backbone, CacheKey, Tower};
use crate::legal_moves::LegalMoveBatch;
use crate::{Architecture, ModelError};

#[derive(Module, Debug)]
pub struct Network {
    tower: Tower,
    tokens: Tokenizer,
    transformer: Transformer,
    summary_norm: LayerNorm,
    pub heads: Heads,
    from_to: Option<FromTo>,
    /// `[11, E]`: the paper's E_P.
    pub(crate) ratings: Param<Tensor<2>>,
    /// `[individuals, E]`: the paper's E_I, which an enriched network has.
    pub(crate) individuals: Option<Param<Tensor<2>>>,
    #[module(skip)]
    architecture: Architecture,
}

pub struct Outputs {
    /// `[B, D]`: what the heads read.
    pub summary: Tensor<2>,
    /// `[B, classes]` logits. [`Architecture::classes`] tells which stand for legal moves.
    pub policy: Tensor<2>,
    /// `[B, classes, E]`, from a from-square by to-square policy.
    pub move_embeddings: Option<Tensor<3>>,
    /// `[B, context]`, with squares as tokens.
    context: Option<Tensor<2>>,
    /// `[B, 1]`, or `[B, 3]` for a head of win, draw and loss.
    base_value: Option<Tensor<2>>,
}

impl Network {
    /// Fails only if its backbone is a pretrained one, and cannot be loaded.
    pub fn new(architecture: &Architecture, seed: u64, device: &Device) -> Result<Self, ModelError> {
        let init = &mut Initialiser::new(seed, device);
        let (width, embedding) = (architecture.transformer.width.get(), architecture.embedding.get());
        let by_squares = architecture.tokens == Tokenisation::Squares;
        let ratings = [architecture.rating_bins.count(), embedding];
        Ok(Self {
            tower: architecture.open_backbone(init)?,
            tokens: Tokenizer::new(architecture, init),
            transformer: Transformer::new(&architecture.transformer, Some(2 * embedding), init),
            summary_norm: init.layer_norm(width),
            heads: Heads::new(architecture, init),
            from_to: by_squares.then(|| FromTo::new(architecture, init)),
            // There, an embedding weighs move embeddings directly, and must not disturb the base before it has learned.
            ratings: if by_squares { init.filled(ratings, 0.0) } else { init.normal(ratings) },
            individuals: None,
            architecture: architecture.clone(),
        })
    }

    /// Replaces the individuals' embeddings by `table`, `[individuals, E]`.
    pub fn with_individuals(self, table: Option<Tensor<2>>) -> Self {
        Self { individuals: table.map(Param::from_tensor), ..self }
    }

    pub fn architecture(&self) -> &Architecture {
        &self.architecture
    }

    pub fn backbone(&self) -> &dyn Backbone {
        self.tower.backbone()
    }

    /// `skill` is `[B, 2E]` or `[1, 2E]`.
    pub fn forward(&self, encoded: &EncodedBatch, skill: Tensor<2>, ctx: &ForwardContext) -> Outputs {
        let LegalMoveBatch { moves, base } = encoded.legal_moves(&self.architecture);
        let first_qkv = self.shortcut(ctx).map(|shortcut| shortcut.qkv(encoded.squares.clone()));
        let tokens = self.tokens.forward(encoded.squares.clone(), ctx); // [B, T, D]
        let tokens = self.transformer.forward(tokens, first_qkv, Some(skill.clone()), ctx);
        let summary = ops::layer_norm(tokens.clone().mean_dim(1).squeeze_dim(1), &self.summary_norm);

        let context = moves.as_ref().map(|moves| moves.context.clone());
        let (policy, move_embeddings) = match self.from_to.as_ref().zip(moves) {
            None => (self.heads.policy(summary.clone(), ctx), None),
            Some((head, moves)) => {
                let movers = skill.narrow(1, 0, self.architecture.embedding.get());
                let (policy, move_embeddings) = head.forward(tokens, summary.clone(), movers, moves, ctx);
                (policy, Some(move_embeddings))
            }
        };
        let (base_logits, base_value) = base.unzip();
        let policy = base_logits.into_iter().fold(policy, |own, base| own + base);
        Outputs { summary, policy, move_embeddings, context, base_value }
    }

    /// `[B, 3]` logits of the mover's win, draw and loss, if the network has such a head.
    pub fn wdl(&self, outputs: &Outputs, ctx: &ForwardContext) -> Option<Tensor<2>> {
        let context = outputs.context.clone().filter(|_| self.architecture.wdl)?;
        let own = self.heads.wdl(Tensor::cat(vec![outputs.summary.clone(), context], 1), ctx);
        Some(outputs.base_value.iter().fold(own, |own, base| own + base.clone()))
    }

    /// `[B]`: the mover's expected result, from about -1 to 1.
    pub fn value(&self, outputs: &Outputs, ctx: &ForwardContext) -> Tensor<1> {
        if let Some(chances) = self.wdl(outputs, ctx).map(|logits| softmax(logits, 1)) {
            return (chances.clone().narrow(1, 0, 1) - chances.narrow(1, 2, 1)).squeeze_dim(1);
        }
        let own = self.heads.value(outputs.summary.clone(), ctx);
        outputs.base_value.iter().fold(own, |own, base| own + base.clone().squeeze_dim(1))
    }

    /// As much of `situation` as [`Self::encode`] reads.
    pub(crate) fn cache_key(&self, situation: &Situation) -> CacheKey {
        match self.architecture.conditions {
            true => CacheKey::Situation(situation.clone()),
            false => self.backbone().cache_key(situation),
        }
    }

    fn shortcut(&self, ctx: &ForwardContext) -> Option<Arc<Shortcut>> {
        let (Tokenizer::Channels(patches), (norm, qkv)) = (&self.tokens, self.transformer.entrance()) else {
            return None;
        };
        let packed_weights = ctx.packed_weights.as_ref().filter(|_| Shortcut::pays(patches))?;
        Some(
            packed_weights
                .derived(qkv.weight.id, || Shortcut::new(patches, norm, qkv, &packed_weights.packed(&qkv.weight))),
        )
    }

    /// The `[B, 2E]` skill for the mover's and the opponent's rows, `[B, 2]`, of the embeddings. The
    /// rating bins come first, and then the individuals.
    pub fn skill_of_rows(&self, rows: Tensor<2, Int>) -> Tensor<2> {
        let tables = [&self.ratings].into_iter().chain(&self.individuals).map(Param::val);
        ops::lookup(Tensor::cat(tables.collect(), 0), rows).flatten(1, 2)
    }

    /// The `[B, 2E]` skill of players' `[B, E]` embeddings, each of which fills both slots.
    pub fn skill_of_players(embeddings: Tensor<2>) -> Tensor<2> {
        Tensor::cat(vec![embeddings.clone(), embeddings], 1)
    }

    pub fn device(&self) -> Device {
        self.ratings.val().device()
    }
}
