//! Fitting one embedding to a frozen network (Maia4All, equation 7).
//!
//! This knows of features, an embedding and a choice among classes, and nothing of chess.

use std::num::NonZeroUsize;

use burn::module::Param;
use burn::tensor::Tensor;
use playlike_core::batches::{Batch, Cursor, shuffled_batches};
use playlike_core::seed::Seed;
use playlike_engine::{EngineError, Loss, Objective};
use playlike_model::{EncodedBatch, Frozen, Network, PositionTable};
use playlike_nn::ops::Target;
use playlike_nn::{ForwardContext, ops};

/// A row of a [`PositionTable`], and what was chosen there.
pub type Observation = (usize, Target);

/// `[B, classes]`, for `[B, E]` or `[1, E]` embeddings. The network's weights are constants.
pub fn logits(frozen: &Frozen, encoded: &EncodedBatch, embeddings: Tensor<2>, ctx: &ForwardContext) -> Tensor<2> {
    frozen.model().network.forward(encoded, Network::skill_of_players(embeddings), ctx).policy
}

/// By gradient steps on shuffled batches, as in the paper.
pub struct EmbeddingFit<'a> {
    pub frozen: &'a Frozen,
    pub positions: PositionTable,
    pub observations: Vec<Observation>,
    /// A Gaussian prior's `[1, E]` mean and `[E, E]` precision. The paper has none.
    pub prior: Option<[Tensor<2>; 2]>,
    pub seed: Seed,
}

impl Objective for EmbeddingFit<'_> {
    type Module = Param<Tensor<1>>;
    type Example = Observation;

    fn epoch_size(&self) -> Result<usize, EngineError> {
        Ok(self.observations.len())
    }

    fn batches(
        &self,
        size: NonZeroUsize,
        start: Cursor,
    ) -> impl Iterator<Item = Result<Batch<Observation>, EngineError>> {
        shuffled_batches(&self.observations, size, start, self.seed).map(Ok)
    }

    fn loss(&self, embedding: &Self::Module, observations: &[Observation], ctx: &ForwardContext) -> Loss {
        let (rows, targets): (Vec<usize>, Vec<Target>) = observations.iter().cloned().unzip();
        let logits = logits(self.frozen, &self.positions.gather(&rows), embedding.val().unsqueeze(), ctx);
        let (total, _) = ops::cross_entropy(logits, &targets);
        let loss = Loss { total: total.clone(), parts: vec![("policy", total)] };
        let Some([mean, precision]) = self.prior.clone() else { return loss };
        let away = embedding.val().unsqueeze() - mean;
        loss.plus("prior", (away.clone().matmul(precision) * away).sum(), 0.5 / self.observations.len() as f64)
    }

    fn context(&self, _: Seed) -> ForwardContext {
        self.frozen.context()
    }
}
