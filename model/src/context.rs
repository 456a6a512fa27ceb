//! What distinguishes a training pass through a network from inference.

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use burn::tensor::{DType, Tensor};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::ops::{self, DropMask};
use crate::packed_weights::PackedWeights;

/// The type of the factors of matrix products and convolutions. Weights, their gradients, norms,
/// softmaxes and losses are always f32.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    #[default]
    F32,
    Bf16,
}

impl Precision {
    pub fn dtype(self) -> DType {
        match self {
            Self::F32 => DType::F32,
            Self::Bf16 => DType::BF16,
        }
    }

    pub(crate) fn of<const D: usize>(self, x: Tensor<D>) -> Tensor<D> {
        cast(x, self.dtype())
    }
}

/// Adds no step to the graph if `x` has that type.
pub(crate) fn cast<const D: usize>(x: Tensor<D>, dtype: DType) -> Tensor<D> {
    if x.dtype() == dtype { x } else { x.cast(dtype) }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The share of activations that training zeroes. Maia-2 uses 0.5 and 0.1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dropout {
    pub tower: f64,
    pub transformer: f64,
}

/// Carries its own randomness, so that on the CPU a step depends on its seed and nothing else.
pub struct ForwardContext {
    /// Whether batch norm uses, and learns from, the batch's own statistics.
    pub(crate) batch_statistics: bool,
    pub(crate) precision: Precision,
    /// Present when a frozen network runs on the CPU.
    pub(crate) packed_weights: Option<Arc<PackedWeights>>,
    dropout: Dropout,
    rng: RefCell<ChaCha8Rng>,
}

impl ForwardContext {
    pub fn inference() -> Self {
        Self::training(Dropout::default(), 0).with_fixed_statistics()
    }

    pub fn training(dropout: Dropout, seed: u64) -> Self {
        let rng = RefCell::new(ChaCha8Rng::seed_from_u64(seed));
        Self { batch_statistics: true, precision: Precision::F32, packed_weights: None, dropout, rng }
    }

    pub fn with_fixed_statistics(self) -> Self {
        Self { batch_statistics: false, ..self }
    }

    pub fn with_precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    pub(crate) fn frozen(packed_weights: Option<Arc<PackedWeights>>) -> Self {
        Self { packed_weights, ..Self::inference() }
    }

    pub(crate) fn tower_mask(&self) -> Option<DropMask> {
        self.mask(self.dropout.tower)
    }

    pub(crate) fn transformer_mask(&self) -> Option<DropMask> {
        self.mask(self.dropout.transformer)
    }

    /// Dropout at the transformer's rate.
    pub(crate) fn drop<const D: usize>(&self, x: Tensor<D>) -> Tensor<D> {
        ops::dropout(x, self.transformer_mask())
    }

    fn mask(&self, rate: f64) -> Option<DropMask> {
        (rate > 0.0).then(|| DropMask::new(rate, self.rng.borrow_mut().random()))
    }
}
