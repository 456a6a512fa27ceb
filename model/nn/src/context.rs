//! What distinguishes a training pass through a network from inference.

use std::cell::RefCell;
use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::ops::mask::DropMask;
use crate::packed_weights::PackedWeights;
use crate::precision::Precision;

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
    pub batch_statistics: bool,
    pub precision: Precision,
    /// Present when a frozen network runs on the CPU.
    pub packed_weights: Option<Arc<PackedWeights>>,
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

    pub fn frozen(packed_weights: Option<Arc<PackedWeights>>) -> Self {
        Self { packed_weights, ..Self::inference() }
    }

    pub fn tower_mask(&self) -> Option<DropMask> {
        self.mask(self.dropout.tower)
    }

    pub fn transformer_mask(&self) -> Option<DropMask> {
        self.mask(self.dropout.transformer)
    }

    fn mask(&self, rate: f64) -> Option<DropMask> {
        (rate > 0.0).then(|| DropMask::new(rate, self.rng.borrow_mut().random()))
    }
}
