//! Losses and other figures, added up on the device until someone needs to see them.

use burn::tensor::Tensor;
use playlike_model::inputs::to_host;

use super::Loss;

/// A weighted mean of named figures. The first is always `loss`.
#[derive(Clone, Default)]
pub struct Readings {
    names: Vec<&'static str>,
    sums: Option<Tensor<1>>,
    weight: f64,
}

impl Readings {
    pub(super) fn of(loss: &Loss) -> Self {
        let figures = [("loss", loss.total.clone())].into_iter().chain(loss.parts.iter().cloned());
        let (names, values) = figures.map(|(name, value)| (name, value.without_autodiff())).unzip();
        Self { names, sums: Some(Tensor::cat(values, 0)), weight: 1.0 }
    }

    pub(super) fn with(mut self, name: &'static str, value: Tensor<1>) -> Self {
        self.names.push(name);
        self.sums = Some(Tensor::cat(self.sums.into_iter().chain([value * self.weight]).collect(), 0));
        self
    }

    pub(super) fn add(&mut self, other: Self, weight: f64) {
        let Some(sums) = other.sums else { return };
        let sums = sums * (weight / other.weight);
        self.sums = Some(self.sums.take().into_iter().fold(sums, |new, old| new + old));
        self.names = other.names;
        self.weight += weight;
    }

    /// Waits for the device. Empty if nothing was added.
    pub fn read(&self) -> Vec<(&'static str, f64)> {
        let sums = self.sums.clone().map(to_host).unwrap_or_default();
        self.names.iter().zip(sums).map(|(&name, sum)| (name, f64::from(sum) / self.weight)).collect()
    }
}
