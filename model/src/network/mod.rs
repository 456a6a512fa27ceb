//! Maia-2: `planes -> tower -> tokens -> skill-aware transformer -> heads`.
//!
//! Who is playing enters only through the transformer's queries. So the network is used in two
//! halves, [`Network::features`] and [`Network::summary`], and the first is the same for everyone.

mod heads;
mod tokens;
mod tower;
pub(crate) mod transformer;

use burn::module::{Module, Param};
use burn::nn::LayerNorm;
use burn::tensor::module::embedding;
use burn::tensor::{Device, Int, Tensor};
use playlike_encoding::RatingBin;

use self::heads::Heads;
use self::tokens::Tokenizer;
use self::tower::Tower;
use self::transformer::Transformer;
use crate::layers::Init;
use crate::{Architecture, Pass, ops};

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
        self.tower.forward(planes, pass)
    }

    /// What the heads read, `[B, D]`, from the features and the `[B, 2E]` or `[1, 2E]` skill.
    pub fn summary(&self, features: Tensor<3>, skill: Tensor<2>, pass: &Pass) -> Tensor<2> {
        let tokens = self.tokens.forward(features, pass); // [B, T, D]
        ops::layer_norm(self.transformer.pooled(tokens, Some(skill), pass), &self.summary_norm)
    }

    /// The `[B, 2E]` skill for the mover's and the opponent's rating bins, `[B, 2]`.
    pub fn skill_of_ratings(&self, bins: Tensor<2, Int>) -> Tensor<2> {
        embedding(self.ratings.val(), bins).flatten(1, 2)
    }

    /// The same for rows of the individuals' table, if there is one, and else for rating bins.
    pub fn skill_of_rows(&self, rows: Tensor<2, Int>) -> Tensor<2> {
        embedding(self.individuals.as_ref().unwrap_or(&self.ratings).val(), rows).flatten(1, 2)
    }

    /// The `[1, 2E]` skill of one player, whose embedding fills both slots.
    pub fn skill_of_player(embedding: Tensor<1>) -> Tensor<2> {
        Tensor::cat(vec![embedding.clone(), embedding], 0).unsqueeze()
    }

    pub fn device(&self) -> Device {
        self.ratings.val().device()
    }
}
