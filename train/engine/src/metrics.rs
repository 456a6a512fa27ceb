//! Losses and other figures, added up on the device until someone needs to see them.

use burn::tensor::{Device, Tensor};
use playlike_nn::tensors::{floats, to_host};
use serde::{Deserialize, Serialize};

use crate::Loss;
use crate::pooling::Pool;

/// A weighted mean of named figures. The first is always `loss`.
#[derive(Clone, Default)]
pub struct StepMetrics {
    names: Vec<&'static str>,
    sums: Option<Tensor<1>>,
    weight: f64,
}

/// [`StepMetrics`] as a checkpoint holds them. The next step brings the names again.
#[derive(Serialize, Deserialize)]
pub struct Sums {
    values: Vec<f64>,
    weight: f64,
}

impl StepMetrics {
    pub(crate) fn of(loss: &Loss) -> Self {
        let figures = [("loss", loss.total.clone())].into_iter().chain(loss.parts.iter().cloned());
        let (names, values) = figures.map(|(name, value)| (name, value.without_autodiff())).unzip();
        Self { names, sums: Some(Tensor::cat(values, 0)), weight: 1.0 }
    }

    pub(crate) fn with(mut self, name: &'static str, value: Tensor<1>) -> Self {
        self.names.push(name);
        self.sums = Some(Tensor::cat(self.sums.into_iter().chain([value * self.weight]).collect(), 0));
        self
    }

    pub(crate) fn add(&mut self, other: Self, weight: f64) {
        let Some(sums) = other.sums else { return };
        let sums = sums * (weight / other.weight);
        self.sums = Some(self.sums.take().into_iter().fold(sums, |new, old| new + old));
        self.names = other.names;
        self.weight += weight;
    }

    /// The mean over the ranks, in which this one's counts for `share`.
    pub(crate) fn pooled(self, pool: Pool, share: f64) -> Self {
        Self { sums: self.sums.map(|sums| pool.sum(sums * (share / self.weight))), names: self.names, weight: 1.0 }
    }

    pub(crate) fn sums(&self) -> Sums {
        Sums { values: self.sums.clone().into_iter().flat_map(to_host).map(f64::from).collect(), weight: self.weight }
    }

    pub(crate) fn from_sums(Sums { values, weight }: Sums, device: &Device) -> Self {
        let tensor = || floats(values.iter().map(|&value| value as f32).collect(), [values.len()], device);
        Self { names: Vec::new(), sums: (!values.is_empty()).then(tensor), weight }
    }

    /// Waits for the device. Empty if nothing was added.
    pub fn read(&self) -> Vec<(&'static str, f64)> {
        let sums = self.sums.clone().map(to_host).unwrap_or_default();
        self.names.iter().zip(sums).map(|(&name, sum)| (name, f64::from(sum) / self.weight)).collect()
    }
}
