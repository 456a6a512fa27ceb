//! A trust-region quasi-Newton method, for a loss that is a sum of log-likelihoods.
//!
//! Near the best fit, such a loss curves like the sum of the outer products of its terms' gradients:
//! the Fisher information, which one backward pass gives along with the gradient itself (Berndt, Hall,
//! Hall and Hausman, 1974). The last few steps show how the true curvature differs, and correct it.
//!
//! The caller evaluates each [`Newton::trial`], so that many searches can share one batch.

use std::collections::VecDeque;

use nalgebra::{DMatrix, DVector};

/// Older steps were taken too far away to say much about the curvature here.
const STEPS_REMEMBERED: usize = 8;

/// The sum of some terms at one point.
pub struct Evaluation {
    pub loss: f64,
    pub gradient: DVector<f64>,
    pub information: DMatrix<f64>,
}

impl Evaluation {
    /// From each term's value, and its gradient as a row of `gradients`.
    pub fn of_terms(losses: &[f32], gradients: &[f32]) -> Self {
        let gradients = DMatrix::from_column_slice(gradients.len() / losses.len(), losses.len(), gradients).cast();
        Self {
            loss: losses.iter().copied().map(f64::from).sum(),
            gradient: gradients.column_sum(),
            information: &gradients * gradients.transpose(),
        }
    }

    pub fn is_finite(&self) -> bool {
        self.loss.is_finite() && self.information.iter().all(|value| value.is_finite())
    }
}

/// Minimises `loss(x) + (x - start)ᵀ prior (x - start) / 2`.
pub struct Newton {
    start: DVector<f64>,
    prior: DMatrix<f64>,
    /// The search ends once a step promises less than this.
    tolerance: f64,
    /// The lowest point so far, and its evaluation without the prior.
    best: Option<(DVector<f64>, Evaluation)>,
    /// The next point, and the gain that the quadratic model promises there.
    trial: Option<(DVector<f64>, f64)>,
    radius: f64,
    /// Recent steps, and how each changed the gradient.
    secants: VecDeque<(DVector<f64>, DVector<f64>)>,
}

impl Newton {
    pub fn new(start: &[f32], prior: DMatrix<f64>, tolerance: f64) -> Self {
        let start = DVector::from_column_slice(start).cast();
        Self {
            // One unit in each coordinate: the scale at which embeddings are first drawn.
            radius: (start.len() as f64).sqrt(),
            trial: Some((start.clone(), 0.0)),
            start,
            prior,
            tolerance,
            best: None,
            secants: VecDeque::new(),
        }
    }

    /// Goes on from the best point, on another sum of terms.
    pub fn carry_over(&mut self, tolerance: f64) {
        self.trial = self.best.take().map(|(point, _)| (point, 0.0));
        self.secants.clear();
        (self.radius, self.tolerance) = (self.radius.max(1.0), tolerance);
    }

    /// The point to evaluate next, unless the search is over.
    pub fn trial(&self) -> Option<Vec<f32>> {
        self.trial.as_ref().map(|(point, _)| single_precision(point))
    }

    /// The best point and its loss. `None` if not even the start's loss was a number.
    pub fn best(&self) -> Option<(Vec<f32>, f64)> {
        self.best.as_ref().map(|(point, at)| (single_precision(point), at.loss))
    }

    /// Takes the evaluation of [`Self::trial`].
    pub fn observe(&mut self, found: Evaluation) {
        let Some((point, promised)) = self.trial.take() else { return };
        let mut gain = f64::INFINITY;
        if let Some((best, at_best)) = &self.best {
            let step = &point - best;
            let penalty = |point: &DVector<f64>| self.pull(point).dot(&(point - &self.start)) / 2.0;
            gain = if found.is_finite() { at_best.loss + penalty(best) - found.loss - penalty(&point) } else { -gain };
            self.radius = match gain / promised {
                ..0.25 => step.norm() / 2.0,
                0.6.. => self.radius.max(2.0 * step.norm()),
                _ => self.radius,
            };
            if found.is_finite() {
                self.secants.push_back((step, &found.gradient - &at_best.gradient));
                self.secants.drain(..self.secants.len().saturating_sub(STEPS_REMEMBERED));
            }
        }
        if gain > 0.0 && found.is_finite() {
            self.best = Some((point, found));
        }
        self.trial = self.propose().filter(|&(_, promised)| promised > self.tolerance);
    }

    /// The gradient of the prior's term.
    fn pull(&self, point: &DVector<f64>) -> DVector<f64> {
        &self.prior * (point - &self.start)
    }

    /// The lowest point of the quadratic model within the radius.
    fn propose(&self) -> Option<(DVector<f64>, f64)> {
        let (best, at_best) = self.best.as_ref()?;
        let axes = (self.curvature(at_best) + &self.prior).symmetric_eigen();
        let slopes = axes.eigenvectors.tr_mul(&(&at_best.gradient + self.pull(best)));
        let curvatures = axes.eigenvalues.map(|value| value.max(0.0));
        let step = |damping: f64| slopes.zip_map(&curvatures, |slope, curvature| -slope / (curvature + damping));
        // The least damping that keeps the step inside, by bisection.
        let (mut low, mut high) = (0.0, slopes.norm() / self.radius);
        for _ in 0..40 {
            let middle = f64::midpoint(low, high);
            *(if step(middle).norm() > self.radius { &mut low } else { &mut high }) = middle;
        }
        let step = step(high);
        let promised = -slopes.dot(&step) - curvatures.dot(&step.component_mul(&step)) / 2.0;
        Some((best + axes.eigenvectors * step, promised))
    }

    /// The information, with a BFGS update for each recent step. Powell's damping keeps it positive.
    fn curvature(&self, at: &Evaluation) -> DMatrix<f64> {
        let mut curvature = at.information.clone();
        for (step, change) in &self.secants {
            let expected = &curvature * step;
            let (modelled, seen) = (step.dot(&expected), step.dot(change));
            if modelled > 0.0 {
                let trust = if seen < 0.2 * modelled { 0.8 * modelled / (modelled - seen) } else { 1.0 };
                let change = trust * change + (1.0 - trust) * &expected;
                curvature.ger(1.0 / step.dot(&change), &change, &change, 1.0);
                curvature.ger(-1.0 / modelled, &expected, &expected, 1.0);
            }
        }
        curvature
    }
}

fn single_precision(point: &DVector<f64>) -> Vec<f32> {
    point.iter().map(|&value| value as f32).collect()
}

#[cfg(test)]
mod tests {
    use playlike_core::seed::Seed;
    use rand::RngExt;

    use super::*;

    fn minimise(mut search: Newton, evaluate: impl Fn(&[f32]) -> Evaluation) -> (Option<Vec<f32>>, usize) {
        let mut evaluations = 0;
        while let Some(trial) = search.trial() {
            search.observe(evaluate(&trial));
            evaluations += 1;
            assert!(evaluations < 100);
        }
        (search.best().map(|(point, _)| point), evaluations)
    }

    /// The mean of unit Gaussians under a Gaussian prior is known: the sum over `count + prior`.
    #[test]
    fn it_finds_the_posterior_mean_of_gaussians_in_a_few_passes() {
        for (seed, prior) in (0..20).zip([0.0, 1.0, 300.0].into_iter().cycle()) {
            let mut rng = Seed(seed).rng();
            let centre: [f32; 6] = std::array::from_fn(|_| rng.random_range(-5.0..5.0));
            let samples: Vec<[f32; 6]> = (0..200).map(|_| centre.map(|c| c + rng.random_range(-1.7..1.7))).collect();
            let (found, evaluations) = minimise(Newton::new(&[1.0; 6], DMatrix::identity(6, 6) * prior, 1e-4), |x| {
                let gradients: Vec<f32> = samples.iter().flat_map(|s| s.iter().zip(x).map(|(s, x)| x - s)).collect();
                let losses = gradients.chunks(6).map(|row| row.iter().map(|g| g * g / 2.0).sum());
                Evaluation::of_terms(&Vec::from_iter(losses), &gradients)
            });
            for (axis, found) in found.unwrap().into_iter().enumerate() {
                let expected = (samples.iter().map(|s| s[axis]).sum::<f32>() + prior as f32) / (200.0 + prior as f32);
                assert!((found - expected).abs() < 5e-3, "seed {seed}: {found} against {expected}");
            }
            assert!(evaluations <= 15, "seed {seed}: {evaluations}");
        }
    }

    #[test]
    fn a_loss_that_is_not_a_number_is_backed_away_from() {
        let cliff = |x: &[f32]| Evaluation::of_terms(&[if x[0] > 0.3 { f32::NAN } else { -x[0] }], &[-1.0]);
        let found = minimise(Newton::new(&[0.0], DMatrix::zeros(1, 1), 1e-3), cliff).0.unwrap();
        assert!((0.29..=0.3).contains(&found[0]), "{found:?}");
        assert_eq!(minimise(Newton::new(&[1.0], DMatrix::zeros(1, 1), 1e-3), cliff), (None, 1));
    }

    #[test]
    fn a_flat_loss_ends_at_its_start() {
        let flat = |_: &[f32]| Evaluation::of_terms(&[0.0], &[0.0, 0.0]);
        assert_eq!(minimise(Newton::new(&[1.0, 2.0], DMatrix::zeros(2, 2), 0.0), flat), (Some(vec![1.0, 2.0]), 1));
    }
}
