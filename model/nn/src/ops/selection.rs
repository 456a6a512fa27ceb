//! Which implementation an operation gets on a device.

use burn::tensor::{DType, Device};
use serde::Serialize;

use super::operation::{Implementation, Operation};
use crate::Precision;

#[derive(Clone, Debug, Serialize)]
pub struct Selection {
    pub name: Operation,
    pub implementation: Implementation,
    pub reason: String,
}

impl Operation {
    /// For a training step in `precision`. On a GPU the first call runs the check.
    pub fn select(self, device: &Device, precision: Precision) -> Selection {
        use Operation::*;
        let is_narrowed =
            matches!(self, Convolution | Linear | BatchNorm | LayerNorm | Gelu | Dropout | Attention | MovePolicy);
        let (implementation, reason) = self.choose(device, if is_narrowed { precision.dtype() } else { DType::F32 });
        Selection { name: self, implementation, reason: reason.into() }
    }

    pub(crate) fn choose(self, device: &Device, dtype: DType) -> (Implementation, &'static str) {
        if self.is_disabled() {
            return (self.fallback(), "turned off by PLAYLIKE_DISABLE");
        }
        #[cfg(feature = "gpu")]
        if *device != Device::flex() {
            return super::check::verdict(self, device, dtype);
        }
        match self.fallback() {
            Implementation::Stock if *device == Device::flex() && dtype == DType::F32 => {
                (Implementation::Fused, "the CPU's vector kernels")
            }
            Implementation::Stock => (Implementation::Stock, "the CPU's fused kernels are for f32"),
            other => (other, "the CPU needs no other"),
        }
    }
}
