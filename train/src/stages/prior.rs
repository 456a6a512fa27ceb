//! What is believed of an embedding before the player's moves are seen: a Gaussian around its start.

use nalgebra::{DMatrix, DVector};
use playlike_model::ChessModel;
use playlike_nn::Embedding;

use crate::config::LearnedPrior;

/// Keeps the covariance invertible, should the prototypes never have left their ratings' embeddings.
const LEAST_VARIANCE: f64 = 1e-8;

/// How far each prototype lies from the embedding of their rating: what is personal in them.
pub fn offsets(model: &ChessModel) -> Vec<DVector<f64>> {
    let (by_rating, vector) = (model.rating_embeddings(), |each: &Embedding| DVector::from_row_slice(&each.0).cast());
    let prototypes = model.prototypes.iter().zip(model.prototype_embeddings());
    prototypes.map(|(prototype, own)| vector(&own) - vector(&by_rating[prototype.rating.bin().index()])).collect()
}

/// The inverse covariance of `offsets`, of which there must be one at least. A few dozen prototypes leave
/// some directions unseen, so the covariance is mixed with a sphere of the same mean variance.
pub fn learned_precision(offsets: &[DVector<f64>], settings: LearnedPrior) -> DMatrix<f64> {
    let columns = DMatrix::from_columns(offsets);
    let mut axes = (&columns * columns.transpose() / offsets.len() as f64).symmetric_eigen();
    let sphere = axes.eigenvalues.mean();
    axes.eigenvalues.apply(|variance| {
        let mixed = (1.0 - settings.shrinkage) * *variance + settings.shrinkage * sphere;
        *variance = settings.strength / mixed.max(LEAST_VARIANCE);
    });
    axes.recompose()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_precision_is_the_inverse_of_the_shrunk_covariance() {
        let settings = LearnedPrior { enabled: true, strength: 3.0, shrinkage: 0.5, matcher_share: 0.0 };
        // The covariance is [[4, 4], [4, 4]], and half of that with half of 4 I is [[4, 2], [2, 4]].
        let found = learned_precision(&[2.0, -2.0].map(|both| DVector::repeat(2, both)), settings);
        assert!((found - DMatrix::from_row_slice(2, 2, &[1.0, -0.5, -0.5, 1.0])).norm() < 1e-9);
        assert!(learned_precision(&[DVector::zeros(2)], settings).iter().all(|value| value.is_finite()));
    }
}
