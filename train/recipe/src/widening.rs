//! A guard against a learned prior that is too narrow.
//!
//! After a short enrichment, the prototypes have hardly left their groups' embeddings. A prior of their spread then
//! holds every new individual in place, whatever their observations say. So the observations are asked first: if
//! they are far likelier under a wider prior of the same shape, that one is used.

use nalgebra::DMatrix;

use crate::newton::Evaluation;

/// The log of how much likelier they have to be.
const EVIDENCE_NEEDED: f64 = 3.0;
const MOST_DOUBLINGS: i32 = 30;

/// What to multiply the prior's covariance by: 1, or a power of two. `at_mean` is the loss at the prior's mean.
pub fn widening(at_mean: &Evaluation, precision: &DMatrix<f64>) -> f64 {
    let Some(root) = precision.clone().cholesky().and_then(|factor| factor.l().try_inverse()) else { return 1.0 };
    if !at_mean.is_finite() {
        return 1.0;
    }
    // In these coordinates the prior is a unit sphere, and the loss curves along the axes.
    let axes = (&root * &at_mean.information * root.transpose()).symmetric_eigen();
    let slopes = axes.eigenvectors.tr_mul(&(root * &at_mean.gradient));
    // Laplace's approximation of the marginal likelihood.
    let evidence = |scale: f64| {
        let along = |(slope, curvature): (&f64, &f64)| {
            let learned = scale * curvature.max(0.0);
            (scale * slope * slope / (1.0 + learned) - learned.ln_1p()) / 2.0
        };
        slopes.iter().zip(&axes.eigenvalues).map(along).sum::<f64>()
    };
    let scales = (0..=MOST_DOUBLINGS).map(|doublings| 2_f64.powi(doublings));
    let best = scales.max_by(|&a, &b| evidence(a).total_cmp(&evidence(b)));
    best.filter(|&scale| evidence(scale) > evidence(1.0) + EVIDENCE_NEEDED).unwrap_or(1.0)
}

#[cfg(test)]
mod tests {
    use playlike_core::seed::Seed;
    use rand::RngExt;

    use super::*;

    /// Of 500 noisy looks at a point whose coordinates have this variance. The prior claims a variance of 1e-4.
    fn widening_for(variance: f32, seed: u64) -> f64 {
        let mut rng = Seed(seed).rng();
        let mut draw = |variance: f32| (3.0 * variance).sqrt() * rng.random_range(-1.0..1.0);
        let point: [f32; 24] = std::array::from_fn(|_| draw(variance));
        let gradients = Vec::from_iter((0..500).flat_map(|_| point).map(|own| own + draw(1.0)));
        widening(&Evaluation::of_terms(&[0.0; 500], &gradients), &(DMatrix::identity(24, 24) * 1e4))
    }

    #[test]
    fn a_prior_is_widened_by_about_as_much_as_it_is_too_narrow_and_a_right_one_is_kept() {
        for seed in 0..10 {
            assert_eq!(widening_for(1e-4, seed), 1.0, "seed {seed}");
            assert!((32.0..=256.0).contains(&widening_for(1e-2, seed)), "seed {seed}");
        }
    }
}
