//! The small layers, and their initial weights.

use burn::module::{Module, Param, RunningState};
use burn::nn::{LayerNorm, LayerNormConfig, Linear};
use burn::tensor::{Device, Tensor};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::ops::cpu::FoldedConv;
use crate::ops::{self, Activation, NORM_EPSILON, Statistics};
use crate::tensors::floats;
use crate::{ForwardContext, map_parameters};

const NORM_MOMENTUM: f64 = 0.1;

/// Draws initial weights as PyTorch does. It draws on the host, so that a seed gives the same
/// network on every device.
pub struct Initialiser<'a> {
    rng: ChaCha8Rng,
    device: &'a Device,
}

impl<'a> Initialiser<'a> {
    pub fn new(seed: u64, device: &'a Device) -> Self {
        Self { rng: ChaCha8Rng::seed_from_u64(seed), device }
    }

    pub fn device(&self) -> &Device {
        self.device
    }

    fn draw<const D: usize>(&mut self, shape: [usize; D], value: impl Fn(&mut ChaCha8Rng) -> f32) -> Param<Tensor<D>> {
        let values: Vec<f32> = (0..shape.iter().product()).map(|_| value(&mut self.rng)).collect();
        Param::from_tensor(floats(values, shape, self.device))
    }

    pub fn normal<const D: usize>(&mut self, shape: [usize; D]) -> Param<Tensor<D>> {
        self.draw(shape, |rng| rng.sample(StandardNormal))
    }

    pub fn filled<const D: usize>(&mut self, shape: [usize; D], value: f32) -> Param<Tensor<D>> {
        self.draw(shape, |_| value)
    }

    /// A linear layer that gives zeros until it has learned.
    pub fn zeros(&mut self, inputs: usize, outputs: usize) -> Linear {
        Linear { weight: self.filled([inputs, outputs], 0.0), bias: Some(self.filled([outputs], 0.0)) }
    }

    fn uniform<const D: usize>(&mut self, shape: [usize; D], fan_in: usize) -> Param<Tensor<D>> {
        let bound = (fan_in as f32).sqrt().recip();
        self.draw(shape, |rng| rng.random_range(-bound..bound))
    }

    pub fn linear(&mut self, inputs: usize, outputs: usize) -> Linear {
        Linear { bias: Some(self.uniform([outputs], inputs)), ..self.projection(inputs, outputs) }
    }

    /// A linear layer without a bias.
    pub fn projection(&mut self, inputs: usize, outputs: usize) -> Linear {
        Linear { weight: self.uniform([inputs, outputs], inputs), bias: None }
    }

    pub fn layer_norm(&mut self, width: usize) -> LayerNorm {
        LayerNormConfig::new(width).with_epsilon(NORM_EPSILON).init(self.device)
    }

    pub fn conv_norm(&mut self, inputs: usize, outputs: usize) -> ConvNorm {
        ConvNorm {
            weight: self.uniform([outputs, inputs, 3, 3], 9 * inputs),
            gamma: self.filled([outputs], 1.0),
            beta: self.filled([outputs], 0.0),
            running_mean: RunningState::new(Tensor::zeros([outputs], self.device)),
            running_var: RunningState::new(Tensor::ones([outputs], self.device)),
        }
    }
}

/// A 3x3 convolution followed by batch norm.
#[derive(Module, Debug)]
pub struct ConvNorm {
    weight: Param<Tensor<4>>,
    gamma: Param<Tensor<1>>,
    beta: Param<Tensor<1>>,
    running_mean: RunningState<Tensor<1>>,
    running_var: RunningState<Tensor<1>>,
}

impl ConvNorm {
    pub fn device(&self) -> Device {
        self.gamma.val().device()
    }

    /// `[B, 64, C in]` to `[B, 64, C out]`. `skip` is added between the norm and the activation.
    pub fn forward(
        &self,
        x: Tensor<3>,
        skip: Option<Tensor<3>>,
        activation: Activation,
        ctx: &ForwardContext,
    ) -> Tensor<3> {
        let running = Statistics { mean: self.running_mean.value(), variance: self.running_var.value() };
        if let Some(packed_weights) = &ctx.packed_weights {
            let fold = || FoldedConv::new(self.weight.val(), self.gamma.val(), self.beta.val(), running);
            return packed_weights.convolutions.get(self.weight.id, fold).forward(x, skip, activation);
        }
        let x = ops::conv3x3(x, self.weight.val(), ctx);
        let fixed = (!ctx.batch_statistics).then(|| running.clone());
        let (y, used) = ops::batch_norm(x, self.gamma.val(), self.beta.val(), fixed, skip, activation);
        if ctx.batch_statistics {
            let Statistics { mean, variance } = ops::moving_average(running, used, &y, NORM_MOMENTUM);
            replace(&self.running_mean, mean);
            replace(&self.running_var, variance);
        }
        y
    }
}

/// A clone shares the value. Burn's own `update` would hold it back for this thread, and then launch a division by one.
fn replace(statistic: &RunningState<Tensor<1>>, value: Tensor<1>) {
    map_parameters(statistic.clone(), |_, _| Some(value.clone()));
}
