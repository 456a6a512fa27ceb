//! What distinguishes a training pass through a network from inference.

use std::cell::RefCell;

use burn::tensor::Tensor;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::ops::{self, DropMask};

/// The share of activations that training zeroes. Maia-2 uses 0.5 and 0.1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dropout {
    pub tower: f64,
    pub transformer: f64,
}

/// Carries its own randomness, so that on the CPU a step depends on its seed and nothing else.
pub struct Pass {
    /// Whether batch norm uses, and learns from, the batch's own statistics.
    pub(crate) batch_statistics: bool,
    dropout: Dropout,
    rng: RefCell<ChaCha8Rng>,
}

impl Pass {
    pub fn inference() -> Self {
        Self::training(Dropout::default(), 0).with_fixed_statistics()
    }

    pub fn training(dropout: Dropout, seed: u64) -> Self {
        Self { batch_statistics: true, dropout, rng: RefCell::new(ChaCha8Rng::seed_from_u64(seed)) }
    }

    pub fn with_fixed_statistics(self) -> Self {
        Self { batch_statistics: false, ..self }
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
