//! What the prototypes tell of a new individual before any fitting: where their embedding starts (Maia4All,
//! section 3.3), and in which directions individuals differ.

use nalgebra::{DMatrix, DVector};
use playlike_core::softmax;
use playlike_nn::Embedding;
use serde::{Deserialize, Serialize};

/// Keeps the covariance invertible, should the prototypes never have left their groups' embeddings.
const LEAST_VARIANCE: f64 = 1e-8;

/// A Gaussian prior with the shape of the prototypes' embeddings.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LearnedPrior {
    /// Where one individual is adapted to. In a sweep, each method's name says.
    pub enabled: bool,
    /// Divides the covariance.
    pub strength: f64,
    /// How much of the covariance is a sphere.
    pub shrinkage: f64,
    /// How far the prior's mean follows the matcher, from 0 (the group's embedding) to 1.
    pub matcher_share: f64,
}

/// An embedding before any fitting.
#[derive(Clone, Debug)]
pub struct Init {
    pub embedding: Embedding,
    /// Where a fit under the learned prior starts instead: the group's embedding, moved part of the way that the
    /// nearest prototypes lie from their own groups'.
    pub prior_mean: Embedding,
    /// The prototypes that it is made from, by number, with their weights.
    pub weights: Vec<(usize, f64)>,
}

impl From<Embedding> for Init {
    fn from(embedding: Embedding) -> Self {
        Self { prior_mean: embedding.clone(), embedding, weights: Vec::new() }
    }
}

pub struct Prototypes {
    embeddings: Vec<Embedding>,
    /// How far each lies from the embedding of their group: what is personal in them.
    offsets: Vec<DVector<f64>>,
}

impl Prototypes {
    /// From each one's embedding, and that of the group that they would be taken for: in chess, their rating's.
    pub fn new(all: impl IntoIterator<Item = (Embedding, Embedding)>) -> Self {
        let vector = |each: &Embedding| DVector::from_row_slice(&each.0).cast::<f64>();
        let (offsets, embeddings) = all.into_iter().map(|(own, group)| (vector(&own) - vector(&group), own)).unzip();
        Self { embeddings, offsets }
    }

    pub fn is_empty(&self) -> bool {
        self.embeddings.is_empty()
    }

    /// The weighted mean of the `k` prototypes with the highest of the matcher's `logits`, for one of `group`.
    pub fn init(&self, logits: &[f32], k: usize, temperature: f64, group: Embedding, prior: LearnedPrior) -> Init {
        let (weights, embedding) = (top_k_softmax(logits, k, temperature), Embedding(vec![0.0; group.0.len()]));
        let mut init = Init { embedding, prior_mean: group, weights };
        for &(prototype, weight) in &init.weights {
            for (axis, (own, offset)) in self.embeddings[prototype].0.iter().zip(&self.offsets[prototype]).enumerate() {
                init.embedding.0[axis] += weight as f32 * own;
                init.prior_mean.0[axis] += (weight * prior.matcher_share * offset) as f32;
            }
        }
        init
    }

    /// The inverse covariance of the offsets, of which there must be one at least. A few dozen prototypes leave
    /// some directions unseen, so the covariance is mixed with a sphere of the same mean variance.
    pub fn precision(&self, prior: LearnedPrior) -> DMatrix<f64> {
        let columns = DMatrix::from_columns(&self.offsets);
        let mut axes = (&columns * columns.transpose() / self.offsets.len() as f64).symmetric_eigen();
        let sphere = axes.eigenvalues.mean();
        axes.eigenvalues.apply(|variance| {
            let mixed = (1.0 - prior.shrinkage) * *variance + prior.shrinkage * sphere;
            *variance = prior.strength / mixed.max(LEAST_VARIANCE);
        });
        axes.recompose()
    }
}

/// The `k` largest logits' places, largest first, with a softmax over those alone. That equals a
/// softmax over all of them, renormalised after the cut.
fn top_k_softmax(logits: &[f32], k: usize, temperature: f64) -> Vec<(usize, f64)> {
    let mut places = Vec::from_iter(0..logits.len());
    places.sort_by(|&a, &b| logits[b].total_cmp(&logits[a]));
    places.truncate(k);
    // Relative to the highest, so that a tiny temperature cannot overflow.
    let tempered = |&place: &usize| (f64::from(logits[place]) - f64::from(logits[places[0]])) / temperature;
    places.iter().copied().zip(softmax(&Vec::from_iter(places.iter().map(tempered)))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_weights_are_a_tempered_softmax_over_the_top_k() {
        let weights = top_k_softmax(&[0.0, 2.0_f32.ln(), -1.0, 4.0_f32.ln()], 2, 0.5);
        assert_eq!([weights[0].0, weights[1].0], [3, 1]);
        assert!((weights[0].1 - 0.8).abs() < 1e-6 && (weights[1].1 - 0.2).abs() < 1e-6, "{weights:?}");
        assert_eq!(top_k_softmax(&[1.0], 5, 1.0), [(0, 1.0)]);
    }

    #[test]
    fn the_precision_is_the_inverse_of_the_shrunk_covariance() {
        let prior = LearnedPrior { enabled: true, strength: 3.0, shrinkage: 0.5, matcher_share: 0.0 };
        let at = |places: &[f32]| {
            Prototypes::new(places.iter().map(|&both| (Embedding(vec![both; 2]), Embedding(vec![0.0; 2]))))
        };
        // The covariance is [[4, 4], [4, 4]], and half of that with half of 4 I is [[4, 2], [2, 4]].
        assert!(
            (at(&[2.0, -2.0]).precision(prior) - DMatrix::from_row_slice(2, 2, &[1.0, -0.5, -0.5, 1.0])).norm() < 1e-9
        );
        assert!(at(&[0.0]).precision(prior).iter().all(|value| value.is_finite()));
    }
}
