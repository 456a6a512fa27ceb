//! The seam between a frozen network and the fitting of one individual's embedding to it.

use burn::tensor::{Device, Tensor};
use serde::{Deserialize, Serialize};

use crate::ForwardContext;

/// All that a network knows of one individual: E numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Embedding(pub Vec<f32>);

/// Some observations, such as moves or passages of text, and a frozen network that predicts them given an embedding.
/// An observation is known by its row number.
pub trait Conditioned: Sync {
    fn device(&self) -> Device;

    /// For inference with this network.
    fn context(&self) -> ForwardContext {
        ForwardContext::inference()
    }

    /// About how many predictions an observation's loss is the mean of.
    fn losses_per_observation(&self) -> usize {
        1
    }

    /// `[B]`: each observation's negative log-likelihood, given `[B, E]` embeddings or one `[1, E]` for all.
    fn losses(&self, rows: &[usize], embeddings: Tensor<2>, ctx: &ForwardContext) -> Tensor<1>;

    /// `[1]`: the mean of [`Self::losses`], which a network may have a faster way to.
    fn mean_loss(&self, rows: &[usize], embeddings: Tensor<2>, ctx: &ForwardContext) -> Tensor<1> {
        self.losses(rows, embeddings, ctx).mean()
    }
}
