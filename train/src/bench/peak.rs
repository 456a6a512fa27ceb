//! The device's speed at large matrix products, which bounds every other step's.

use std::hint::black_box;

use burn::module::Param;
use burn::nn::Linear;
use burn::tensor::{Distribution, Tensor};
use playlike_engine::device::DeviceChoice;
use playlike_nn::tensors::to_host;
use playlike_nn::{ForwardContext, ops};

use super::{Bench, Step, Timing};
use crate::TrainError;
use crate::config::Config;

impl Bench<'_> {
    pub(super) fn gemm(&self, config: &Config) -> Result<Timing, TrainError> {
        let is_gpu = self.compute.kind != DeviceChoice::Cpu && !self.compute.software;
        let side: usize = if is_gpu { 8192 } else { 2048 };
        let layer = Linear {
            weight: Param::from_tensor(Tensor::random([side; 2], Distribution::Default, &self.compute.device)),
            bias: None,
        };
        let timing = self.measure(Step::Gemm, "GFLOP", || {
            let product =
                ops::linear(layer.weight.val(), &layer, &ForwardContext::inference().with_precision(config.precision));
            // Read, since a GPU reports a failure only to a reader.
            black_box(to_host(product.slice([0..1, 0..1])));
            Ok(1)
        })?;
        Ok(Timing { rate: timing.rate * 2.0 * side.pow(3) as f64 / 1e9, ..timing }.with("side", side))
    }
}
