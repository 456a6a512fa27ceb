//! Fitting individuals' embeddings to their observations, with the network frozen.

use std::collections::BTreeMap;

use burn::module::Param;
use nalgebra::DMatrix;
use playlike_core::seed::Seed;
use playlike_engine::settings::Optimisation;
use playlike_engine::{EngineError, Trainer, memory};
use playlike_nn::tensors::{floats, to_host};
use playlike_nn::{Conditioned, Embedding, Precision};
use serde::{Deserialize, Serialize};

use crate::adam::EmbeddingObjective;
use crate::joint_fit::{Individual, JointFit};

const MOST_NEWTON_STEPS: u64 = 50;
/// What errors call this stage, and its table in a config.
const STAGE: &str = "adapt";

#[derive(Debug, thiserror::Error)]
pub enum FitError {
    #[error(transparent)]
    Engine(#[from] EngineError),
    #[error("this model's loss on these observations is not a number; use another model")]
    NoLoss,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FitMethod {
    Newton,
    Adam,
}

pub struct EmbeddingFitter {
    pub method: FitMethod,
    /// Of these, Newton's method reads only `steps`, as a limit, and `micro_batch_size`.
    pub optimisation: Optimisation,
    /// Of Adam's steps.
    pub precision: Precision,
    pub seed: Seed,
}

impl EmbeddingFitter {
    /// `prior` is the precision of a Gaussian around each start. With Newton's method, all individuals share their batches.
    pub fn fit(
        &self,
        observations: &dyn Conditioned,
        individuals: &[Individual],
        prior: Option<DMatrix<f64>>,
    ) -> Result<Vec<Embedding>, FitError> {
        let fit = || match self.method {
            FitMethod::Adam => {
                individuals.iter().map(|each| self.fit_by_adam(observations, each, prior.as_ref())).collect()
            }
            FitMethod::Newton => {
                let width = individuals.first().map_or(0, |each| each.start.0.len());
                let fits =
                    self.newton(observations, prior.unwrap_or_else(|| DMatrix::zeros(width, width))).run(individuals);
                fits.into_iter().map(|fit| Ok(fit.ok_or(FitError::NoLoss)?.embedding)).collect()
            }
        };
        memory::guard(STAGE, &observations.device(), 0, fit)
    }

    /// As [`Self::fit`], under a prior that is first widened for anyone whose observations contradict it. Each
    /// embedding comes with that factor.
    pub fn fit_widening(
        &self,
        observations: &dyn Conditioned,
        individuals: &[Individual],
        prior: DMatrix<f64>,
    ) -> Result<Vec<(Embedding, f64)>, FitError> {
        let joint = self.newton(observations, prior);
        let factors = || Ok::<_, FitError>(Vec::from_iter(individuals.iter().map(|each| joint.widening(each))));
        let factors = memory::guard(STAGE, &observations.device(), 0, factors)?;
        let mut order = Vec::from_iter(0..individuals.len());
        order.sort_by(|&a, &b| factors[a].total_cmp(&factors[b]));
        let mut fitted = BTreeMap::new();
        for alike in order.chunk_by(|&a, &b| factors[a] == factors[b]) {
            let group = Vec::from_iter(alike.iter().map(|&place| individuals[place].clone()));
            fitted.extend(alike.iter().zip(self.fit(observations, &group, Some(&joint.prior / factors[alike[0]]))?));
        }
        Ok(fitted.into_values().zip(factors).collect())
    }

    pub fn newton<'a>(&self, observations: &'a dyn Conditioned, prior: DMatrix<f64>) -> JointFit<'a> {
        let Optimisation { micro_batch_size, steps, .. } = self.optimisation;
        JointFit { observations, micro_batch_size, prior, steps: steps.unwrap_or(MOST_NEWTON_STEPS), goal: None }
    }

    fn fit_by_adam(
        &self,
        observations: &dyn Conditioned,
        Individual { start: Embedding(start), rows }: &Individual,
        prior: Option<&DMatrix<f64>>,
    ) -> Result<Embedding, FitError> {
        let (width, device) = (start.len(), observations.device());
        let start = floats(start.clone(), [width], &device);
        let prior = prior.map(|precision| {
            [start.clone().unsqueeze(), floats(precision.clone().cast().as_slice().into(), [width, width], &device)]
        });
        let objective = EmbeddingObjective { observations, rows: rows.clone().collect(), prior, seed: self.seed };
        // The weights that a frozen network packs for the CPU multiply only f32.
        let precision = if observations.context().packed_weights.is_some() { Precision::F32 } else { self.precision };
        let trainer = Trainer::new(&objective, Param::from_tensor(start), self.optimisation.clone(), self.seed)?;
        Ok(Embedding(to_host(trainer.in_precision(precision).fit(STAGE)?.val())))
    }
}
