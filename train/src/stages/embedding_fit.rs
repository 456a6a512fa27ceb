//! Fitting one embedding to a frozen network (Maia4All, equation 7).
//!
//! This knows of features, an embedding and a choice among classes, and nothing of chess.

use std::num::NonZeroUsize;

use burn::module::Param;
use burn::tensor::Tensor;
use playlike_data::batches::{Batch, Cursor};
use playlike_data::seed::Seed;
use playlike_model::ops::{self, Choice};
use playlike_model::{Features, Frozen, Network, Pass, Percepts};

use super::shuffled_batches;
use crate::TrainError;
use crate::trainer::{Loss, Objective};

pub type Observation = (Features, Choice);

/// `[B, classes]`, for `[B, E]` or `[1, E]` embeddings. The network's weights are constants.
pub fn logits<'a>(
    frozen: &Frozen,
    features: impl Iterator<Item = &'a Features>,
    embeddings: Tensor<2>,
    pass: &Pass,
) -> Tensor<2> {
    let network = &frozen.model().network;
    network.decide(&Percepts::gather(features, &network.device()), Network::skill_of_players(embeddings), pass).policy
}

/// By gradient steps on shuffled batches, as in the paper.
pub struct EmbeddingFit<'a> {
    pub frozen: &'a Frozen,
    pub observations: Vec<Observation>,
    /// A Gaussian prior's `[1, E]` mean and `[E, E]` precision. The paper has none.
    pub prior: Option<[Tensor<2>; 2]>,
    pub seed: Seed,
}

impl Objective for EmbeddingFit<'_> {
    type Module = Param<Tensor<1>>;
    type Example = Observation;

    fn epoch_size(&self) -> Result<usize, TrainError> {
        Ok(self.observations.len())
    }

    fn batches(
        &self,
        size: NonZeroUsize,
        start: Cursor,
    ) -> impl Iterator<Item = Result<Batch<Observation>, TrainError>> {
        shuffled_batches(&self.observations, size, start, self.seed)
    }

    fn loss(&self, embedding: &Self::Module, observations: &[Observation], pass: &Pass) -> Loss {
        let logits =
            logits(self.frozen, observations.iter().map(|(features, _)| features), embedding.val().unsqueeze(), pass);
        let choices: Vec<Choice> = observations.iter().map(|(_, choice)| choice.clone()).collect();
        let (total, _) = ops::cross_entropy(logits, &choices);
        let loss = Loss { total, parts: Vec::new() };
        let Some([mean, precision]) = self.prior.clone() else { return loss };
        let away = embedding.val().unsqueeze() - mean;
        loss.plus("prior", (away.clone().matmul(precision) * away).sum(), 0.5 / self.observations.len() as f64)
    }

    fn pass(&self, _: Seed) -> Pass {
        self.frozen.pass()
    }
}
