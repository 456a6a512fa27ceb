//! Fitting one person's weights: a conditional logit under a Gaussian prior, by Newton's method.

use nalgebra::SMatrix;
use playlike_chess::{Decision, Prediction, ValueWeights};
use playlike_core::softmax;

use super::features::{Features, features};
use crate::MoveValues;

pub type Precision = SMatrix<f64, { ValueWeights::COUNT }, { ValueWeights::COUNT }>;

const MOST_STEPS: usize = 30;
/// A full step from far away can overshoot, where a model gives some moves almost nothing.
const LONGEST_STEP: f64 = 0.5;
const TOLERANCE: f64 = 1e-6;

pub struct Choice {
    /// Each legal move's logit at the prior's mean, and its features.
    options: Vec<(f64, Features)>,
    played: usize,
}

impl Choice {
    pub fn new(decision: &Decision, prediction: &Prediction, values: &MoveValues, mean: Features) -> Self {
        let all = features(&decision.situation, prediction, values);
        Self {
            options: all.into_iter().map(|own| (own[0] + own.dot(&mean), own)).collect(),
            played: values.place_of(decision.played),
        }
    }

    /// Of the log-likelihood: its gradient, and minus its Hessian.
    fn derivatives(&self, offset: &Features) -> (Features, Precision) {
        let shares = softmax(&Vec::from_iter(self.options.iter().map(|(logit, own)| logit + own.dot(offset))));
        let weighted = || self.options.iter().zip(&shares).map(|((_, own), &share)| (own, share));
        let mean: Features = weighted().map(|(own, share)| share * own).sum();
        let covariance = weighted().map(|(own, share)| share * (own - mean) * (own - mean).transpose()).sum();
        (self.options[self.played].1 - mean, covariance)
    }
}

/// The likeliest distance of the weights from the prior's mean.
pub fn offset(choices: &[Choice], precision: &Precision) -> Features {
    let mut offset = Features::zeros();
    for _ in 0..MOST_STEPS {
        let (gradient, curvature) = choices
            .iter()
            .map(|choice| choice.derivatives(&offset))
            .fold((-precision * offset, *precision), |sum, own| (sum.0 + own.0, sum.1 + own.1));
        let step = curvature.cholesky().expect("the prior keeps it positive definite").solve(&gradient);
        offset += step.cap_magnitude(LONGEST_STEP);
        if step.norm() < TOLERANCE {
            break;
        }
    }
    offset
}
