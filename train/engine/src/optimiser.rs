//! AdamW, or Muon for some matrices, and the gradients, keyed by parameter name.
//!
//! Burn's own bookkeeping keys them by ids that are random in each process. Names let the moments
//! go into a plain safetensors file and come back on any device.

use std::collections::BTreeMap;

use burn::module::{Module, ModuleVisitor, Param};
use burn::tensor::{Device, Tensor};
use playlike_nn::ops::{AdamStep, Moments};
use playlike_nn::tensors::{floats, to_host};
use playlike_nn::{Array, Weights, map_parameters, ops, visit_parameters};

use crate::muon;

/// Flat, and only of the parameters that the loss depends on.
#[derive(Default)]
pub struct Gradients(pub BTreeMap<String, Tensor<1>>);

impl Gradients {
    /// Adds the gradients of `loss`.
    pub fn add(&mut self, module: &impl Module, loss: Tensor<1>) {
        struct InOrder(burn::tensor::Gradients, Vec<Option<Tensor<1>>>);
        impl ModuleVisitor for InOrder {
            fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
                let tensor = param.val();
                let gradient = tensor.is_require_grad().then(|| tensor.grad_remove(&mut self.0)).flatten();
                self.1.push(gradient.map(|gradient| gradient.flatten(0, D - 1)));
            }
        }
        let mut found = InOrder(loss.backward(), Vec::new());
        module.visit(&mut found);
        let mut found = found.1.into_iter();
        visit_parameters(module, |name, _| {
            if let Some(new) = found.next().flatten() {
                let sum = self.0.remove(name).into_iter().fold(new, |new, old| old + new);
                self.0.insert(name.into(), sum);
            }
        });
    }

    /// `[1]`, of all of them as one vector.
    pub fn norm(&self) -> Tensor<1> {
        ops::sum_of_squares(&Vec::from_iter(self.0.values().cloned())).sqrt()
    }
}

/// What to multiply all gradients by, so that their joint `norm` is at most `limit` (0 for no limit).
/// Burn's own clipping treats each tensor apart.
pub fn clipping_factor(norm: Tensor<1>, limit: f64) -> Tensor<1> {
    if limit > 0.0 { norm.clamp_min(limit).recip() * limit } else { norm.ones_like() }
}

pub struct Optimiser {
    weight_decay: f64,
    moments: BTreeMap<String, Moments>,
}

impl Optimiser {
    pub fn new(weight_decay: f64) -> Self {
        Self { weight_decay, moments: BTreeMap::new() }
    }

    /// Steps are numbered from 1, and `scale` multiplies every gradient. A parameter without a gradient is left
    /// alone, and does not decay either.
    pub fn step<M: Module>(
        &mut self,
        number: u64,
        module: &mut M,
        mut gradients: Gradients,
        scale: Tensor<1>,
        rate_of: impl Fn(&str) -> f64,
        uses_muon: impl Fn(&str) -> bool,
    ) {
        *module = map_parameters(module.clone(), |name, parameter| {
            let gradient = gradients.0.remove(name)?;
            let zeros = || Moments { first: gradient.zeros_like(), second: gradient.zeros_like() };
            let moments = self.moments.remove(name).unwrap_or_else(zeros);
            let (updated, moments) = match muon::as_matrix(&parameter.shape).filter(|_| uses_muon(name)) {
                Some(matrix) => {
                    let rates = [rate_of(name), self.weight_decay];
                    muon::step(parameter.flat, gradient * scale.clone(), matrix, moments, rates)
                }
                None => {
                    let step = AdamStep::new(number, rate_of(name), self.weight_decay);
                    ops::adamw(parameter.flat, gradient, scale.clone(), moments, step)
                }
            };
            self.moments.insert(name.into(), moments);
            Some(updated)
        });
    }

    /// The first and the second moments.
    pub(crate) fn moments(&self) -> [Weights; 2] {
        let named = |pick: fn(&Moments) -> &Tensor<1>| {
            let array = |moments| Array::vector(to_host(pick(moments).clone()));
            Weights(self.moments.iter().map(|(name, moments)| (name.clone(), array(moments))).collect())
        };
        [named(|moments| &moments.first), named(|moments| &moments.second)]
    }

    /// The inverse of [`Self::moments`].
    pub(crate) fn restore(&mut self, [first, second]: [Weights; 2], device: &Device) {
        let tensor = |Array { values, .. }: Array| {
            let length = values.len();
            floats(values, [length], device)
        };
        let moments = |((name, first), second)| (name, Moments { first: tensor(first), second: tensor(second) });
        self.moments = first.0.into_iter().zip(second.0.into_values()).map(moments).collect();
    }
}
