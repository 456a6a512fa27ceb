//! Maia-2: `planes -> tower -> tokens -> skill-aware transformer -> heads`.
//!
//! Who is playing enters only through the transformer's queries. So the network is used in two
//! halves, [`Network::features`] and [`Network::summary`], and the first is the same for everyone.

mod heads;
pub(crate) mod shortcut;
mod tokens;
mod tower;
pub(crate) mod transformer;

use std::sync::Arc;

use burn::module::{Module, Param};
use burn::nn::LayerNorm;
use burn::tensor::{Device, Int, Tensor};
use playlike_encoding::RatingBin;

use self::heads::Heads;
use self::shortcut::Shortcut;
use self::tokens::Tokenizer;
use self::tower::Tower;
use self::transformer::Transformer;
use crate::layers::Init;
use crate::{Architecture, Pass, Precision, ops};

#[derive(Module, Debug)]
pub struct Network {
    tower: Tower,
    tokens: Tokenizer,
    transformer: Transformer,
    summary_norm: LayerNorm,
    pub heads: Heads,
    /// `[11, E]`: the paper's E_P.
    pub(crate) ratings: Param<Tensor<2>>,
    /// `[individuals, E]`: the paper's E_I, which an enriched network has.
    pub(crate) individuals: Option<Param<Tensor<2>>>,
}

impl Network {
    pub fn new(architecture: &Architecture, seed: u64, device: &Device) -> Self {
        let init = &mut Init::new(seed, device);
        let width = architecture.transformer.width.get();
        let embedding = architecture.embedding.get();
        Self {
            tower: Tower::new(&architecture.tower, init),
            tokens: Tokenizer::new(architecture, init),
            transformer: Transformer::new(&architecture.transformer, Some(2 * embedding), init),
            summary_norm: init.layer_norm(width),
            heads: Heads::new(width, architecture.value_hidden.get(), init),
            ratings: init.normal([RatingBin::COUNT, embedding]),
            individuals: None,
        }
    }

    /// Replaces the individuals' embeddings by `table`, `[individuals, E]`.
    pub fn with_individuals(self, table: Option<Tensor<2>>) -> Self {
        Self { individuals: table.map(Param::from_tensor), ..self }
    }

    /// `[B, 64, 18]` planes to `[B, 64, C]`.
    pub fn features(&self, planes: Tensor<3>, pass: &Pass) -> Tensor<3> {
        Precision::F32.of(self.tower.forward(planes, pass))
    }

    /// What the heads read, `[B, D]`, from the features and the `[B, 2E]` or `[1, 2E]` skill.
    pub fn summary(&self, features: Tensor<3>, skill: Tensor<2>, pass: &Pass) -> Tensor<2> {
        let first_qkv = self.shortcut(pass).map(|shortcut| shortcut.qkv(features.clone()));
        let tokens = self.tokens.forward(features, pass); // [B, T, D]
        ops::layer_norm(self.transformer.pooled(tokens, first_qkv, Some(skill), pass), &self.summary_norm)
    }

    fn shortcut(&self, pass: &Pass) -> Option<Arc<Shortcut>> {
        let (Tokenizer::Channels(patches), (norm, qkv)) = (&self.tokens, self.transformer.entrance());
        let prepared = pass.prepared.as_ref().filter(|_| Shortcut::pays(patches))?;
        Some(prepared.shortcuts.get(qkv.weight.id, || Shortcut::new(patches, norm, qkv)))
    }

    /// The `[B, 2E]` skill for the mover's and the opponent's rating bins, `[B, 2]`.
    pub fn skill_of_ratings(&self, bins: Tensor<2, Int>) -> Tensor<2> {
        ops::lookup(self.ratings.val(), bins).flatten(1, 2)
    }

    /// The same for rows of the individuals' table, if there is one, and else for rating bins.
    pub fn skill_of_rows(&self, rows: Tensor<2, Int>) -> Tensor<2> {
        ops::lookup(self.individuals.as_ref().unwrap_or(&self.ratings).val(), rows).flatten(1, 2)
    }

    /// The `[B, 2E]` skill of players' `[B, E]` embeddings, each of which fills both slots.
    pub fn skill_of_players(embeddings: Tensor<2>) -> Tensor<2> {
        Tensor::cat(vec![embeddings.clone(), embeddings], 1)
    }

    pub fn device(&self) -> Device {
        self.ratings.val().device()
    }
}
