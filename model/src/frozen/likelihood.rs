//! A matcher that needs no training: how likely a history is under each prototype's embedding.

use playlike_chess::Decision;
use playlike_nn::Embedding;

use super::{Frozen, MoveVectors};
use crate::Adaptable;

impl Frozen {
    /// For each prototype, the log-likelihood of `decisions` minus that under the rating's embedding. It is taken to
    /// second order, from the gradient and the Fisher information, so one pass over the history serves all of them.
    pub(super) fn likelihood_logits(&self, decisions: &[Decision]) -> Vec<f32> {
        let Embedding(usual) = self.rating_embedding(Decision::mean_rating(decisions));
        let width = usual.len();
        let (mut gradient, mut information) = (vec![0.0; width], vec![0.0; width * width]);
        for MoveVectors { before, after } in self.move_vectors(&self.matcher_inputs(decisions)) {
            let pull = Vec::from_iter(after.iter().zip(&*before).map(|(played, expected)| played - expected));
            for ((sum, row), own) in gradient.iter_mut().zip(information.chunks_mut(width)).zip(&pull) {
                *sum += own;
                row.iter_mut().zip(&pull).for_each(|(entry, other)| *entry += own * other);
            }
        }
        let logit = |Embedding(own): Embedding| {
            let offset = Vec::from_iter(own.iter().zip(&usual).map(|(own, usual)| own - usual));
            let along = |values: &[f32]| values.iter().zip(&offset).map(|(value, step)| value * step).sum::<f32>();
            along(&gradient) - along(&Vec::from_iter(information.chunks(width).map(along))) / 2.0
        };
        self.model.prototype_embeddings().into_iter().map(logit).collect()
    }
}
