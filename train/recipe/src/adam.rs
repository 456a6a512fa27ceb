//! Fitting one embedding by gradient steps on shuffled batches, as in the paper (Maia4All, equation 7).

use std::num::NonZeroUsize;

use burn::module::Param;
use burn::tensor::Tensor;
use playlike_core::batches::{Batch, Cursor, shuffled_batches};
use playlike_core::seed::Seed;
use playlike_engine::{EngineError, Loss, Objective};
use playlike_nn::{Conditioned, ForwardContext};

pub struct EmbeddingObjective<'a> {
    pub observations: &'a dyn Conditioned,
    /// The individual's own.
    pub rows: Vec<usize>,
    /// A Gaussian prior's `[1, E]` mean and `[E, E]` precision. The paper has none.
    pub prior: Option<[Tensor<2>; 2]>,
    pub seed: Seed,
}

impl Objective for EmbeddingObjective<'_> {
    type Module = Param<Tensor<1>>;
    type Example = usize;

    fn epoch_size(&self) -> Result<usize, EngineError> {
        Ok(self.rows.len())
    }

    fn batches(&self, size: NonZeroUsize, start: Cursor) -> impl Iterator<Item = Result<Batch<usize>, EngineError>> {
        shuffled_batches(&self.rows, size, start, self.seed).map(Ok)
    }

    fn loss(&self, embedding: &Self::Module, rows: &[usize], ctx: &ForwardContext) -> Loss {
        let total = self.observations.mean_loss(rows, embedding.val().unsqueeze(), ctx);
        let loss = Loss { total: total.clone(), parts: vec![("policy", total)] };
        let Some([mean, precision]) = self.prior.clone() else { return loss };
        let away = embedding.val().unsqueeze() - mean;
        loss.plus("prior", (away.clone().matmul(precision) * away).sum(), 0.5 / self.rows.len() as f64)
    }

    fn losses_per_example(&self) -> usize {
        self.observations.losses_per_observation()
    }

    fn context(&self, _: Seed) -> ForwardContext {
        self.observations.context()
    }
}
