//! All that the training loop knows of a stage.

use std::num::NonZeroUsize;

use burn::module::Module;
use burn::tensor::Tensor;
use playlike_core::batches::{Batch, Cursor};
use playlike_core::seed::Seed;
use playlike_nn::ForwardContext;

use crate::EngineError;

pub trait Objective: Sync {
    type Module: Module + Sync;
    type Example: Sync;

    /// Examples in one pass over the data.
    fn epoch_size(&self) -> Result<usize, EngineError>;

    /// Endless batches, which depend on nothing but `start` and the objective's own seed.
    fn batches(
        &self,
        size: NonZeroUsize,
        start: Cursor,
    ) -> impl Iterator<Item = Result<Batch<Self::Example>, EngineError>>;

    /// The mean over `examples`.
    fn loss(&self, module: &Self::Module, examples: &[Self::Example], ctx: &ForwardContext) -> Loss;

    /// About how many predictions an example holds: one for a move, and hundreds for a passage of text.
    fn losses_per_example(&self) -> usize {
        1
    }

    /// The dropout and statistics to train with.
    fn context(&self, seed: Seed) -> ForwardContext;

    /// What the learning rate is multiplied by for the parameter of this name.
    fn rate_factor(&self, _parameter: &str) -> f64 {
        1.0
    }

    /// Whether Muon, in place of AdamW, updates the matrix of this name.
    fn uses_muon(&self, _parameter: &str) -> bool {
        false
    }
}

pub struct Loss {
    /// `[1]`: what is minimised.
    pub total: Tensor<1>,
    /// Each `[1]`: its terms, and whatever else is worth logging.
    pub parts: Vec<(&'static str, Tensor<1>)>,
}

impl Loss {
    pub fn plus(mut self, name: &'static str, term: Tensor<1>, weight: f64) -> Self {
        self.parts.push((name, term.clone()));
        Self { total: self.total + term * weight, parts: self.parts }
    }
}
