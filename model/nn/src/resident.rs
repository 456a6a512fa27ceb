//! Keeping what many steps will read on a GPU, so that it is sent only once.

use burn::tensor::{DType, Device};

use crate::ops::{Implementation, Operation};

/// Whether `bytes` should stay on the device. If they could and do not fit, it says so.
pub fn stays(what: &str, device: &Device, bytes: usize) -> bool {
    if Operation::ResidentFeatures.choose(device, DType::F32).0 != Implementation::Device {
        return false;
    }
    let fits = bytes <= room(device);
    if !fits {
        let [needed, room] = [bytes, room(device)].map(|bytes| bytes >> 20);
        tracing::warn!("{what} take {needed} MiB, and the GPU can keep {room}, so each step will send its own");
    }
    fits
}

#[cfg(feature = "gpu")]
use crate::ops::gpu::largest_buffer as room;
#[cfg(feature = "gpu")]
pub use crate::ops::gpu::outside_pools;

#[cfg(not(feature = "gpu"))]
fn room(_: &Device) -> usize {
    0
}

#[cfg(not(feature = "gpu"))]
pub fn outside_pools<T>(_: &Device, make: impl FnOnce() -> T) -> T {
    make()
}
