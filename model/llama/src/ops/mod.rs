//! A frozen transformer's operations. Each is defined with Burn's own, and has a fused form for the CPU.
//! Gradients reach inputs and adapters, and never the weights.

mod attention;
mod attention_kernel;
mod int16;
mod layout;
mod linear;
mod rows;

use burn::tensor::{Device, Tensor};
use playlike_nn::Precision;
use playlike_nn::ops::Operation;
use serde::{Deserialize, Serialize};

pub use self::attention::Attention;
pub use self::layout::{Heads, Layout, Reach};
pub use self::linear::{FrozenLinear, LowRank};
pub use self::rows::{RmsNorm, swiglu};

/// The type of the frozen weights, and of what they multiply. All else is f32.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Arithmetic {
    #[default]
    F32,
    Bf16,
    /// For the CPU. A GPU takes it as f32.
    Int16,
}

impl Arithmetic {
    /// Of products in floating point.
    pub fn precision(self) -> Precision {
        if self == Self::Bf16 { Precision::Bf16 } else { Precision::F32 }
    }
}

fn is_fused(operation: Operation, device: &Device) -> bool {
    *device == Device::flex() && !operation.is_disabled()
}

/// The same values, as the start of a graph of their own.
pub fn leaf<const D: usize>(x: Tensor<D>) -> Tensor<D> {
    Tensor::from_inner(x.without_autodiff()).require_grad()
}

pub fn is_tracked<const D: usize>(x: &Tensor<D>) -> bool {
    x.device().is_autodiff()
}

#[cfg(test)]
pub mod testing {
    use playlike_core::seed::Seed;
    use playlike_nn::tensors::{floats, to_host};
    use rand::RngExt;

    use super::*;

    pub fn values(count: usize, seed: u64) -> Vec<f32> {
        let mut rng = Seed(seed).rng();
        (0..count).map(|_| rng.random_range(-1.0..1.0)).collect()
    }

    pub fn matrix(shape: [usize; 2], seed: u64) -> Tensor<2> {
        floats(values(shape[0] * shape[1], seed), shape, &Device::flex())
    }

    type Function<'a, const N: usize> = &'a dyn Fn([Tensor<2>; N]) -> Tensor<2>;

    /// In their results and in every gradient, to `tolerance` of each one's largest magnitude.
    pub fn assert_agree<const N: usize>(shapes: [[usize; 2]; N], both: [Function<N>; 2], tolerance: f32) {
        let [ours, stock] = both.map(|function| {
            let inputs: [_; N] = std::array::from_fn(|place| leaf(matrix(shapes[place], place as u64)));
            let y = function(inputs.clone());
            let gradients = (y.clone() * matrix(y.dims(), 99)).sum().backward();
            Vec::from_iter(inputs.iter().map(|x| x.grad(&gradients).unwrap()).chain([y]).map(to_host))
        });
        for (place, (ours, stock)) in ours.iter().zip(&stock).enumerate() {
            let allowed = tolerance * stock.iter().fold(0.1, |most: f32, x| most.max(x.abs()));
            assert_eq!(ours.len(), stock.len());
            assert!(ours.iter().zip(stock).all(|(a, b)| (a - b).abs() <= allowed), "tensor {place} of {shapes:?}");
        }
    }
}
