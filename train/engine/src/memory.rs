//! Running out of memory, as an error that names the setting to lower.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use burn::tensor::Device;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::EngineError;

/// How CubeCL, wgpu, cuBLASLt and cuDNN word it.
const SYMPTOMS: [&str; 7] = [
    "out of device memory",
    "can't allocate buffer",
    "outofmemory",
    "buffertoobig",
    "out of memory",
    "alloc_failed",
    "device_allocation_failed",
];

static GPU_RAN_OUT: AtomicBool = AtomicBool::new(false);

/// Runs `work`, whose memory on `device` grows with `stage.micro_batch_size`, and is at least `floats` numbers.
pub fn guard<T, E: From<EngineError>>(
    stage: &str,
    device: &Device,
    floats: u128,
    work: impl FnOnce() -> Result<T, E>,
) -> Result<T, E> {
    let error =
        |problem: String| E::from(EngineError::OutOfMemory { problem, setting: format!("{stage}.micro_batch_size") });
    if *device == Device::flex() {
        // The system would end the process without a word, so this has to be found out beforehand.
        let [needed, present] = [4 * floats, host_bytes().into()].map(|bytes| bytes as f64 / f64::from(1 << 30));
        return match present > 0.0 && needed > present {
            true => Err(error(format!("a step needs over {needed:.0} GiB, and this machine has {present:.0} GiB"))),
            false => work(),
        };
    }
    notice_gpu_panics();
    GPU_RAN_OUT.store(false, Ordering::Relaxed);
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|cause| match GPU_RAN_OUT.load(Ordering::Relaxed) {
        true => Err(error("the GPU ran out of memory".into())),
        false => panic::resume_unwind(cause),
    })
}

/// Memory and swap, or a container's share of them. Zero where the system does not tell.
pub fn host_bytes() -> u64 {
    let system = System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::everything()));
    system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory) + system.total_swap()
}

/// Burn panics when an allocation fails, often on a thread of its own, and then in whatever needed it.
fn notice_gpu_panics() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let message = info.payload_as_str().unwrap_or_default().to_lowercase();
            let ran_out = SYMPTOMS.iter().any(|symptom| message.contains(symptom));
            if !(GPU_RAN_OUT.fetch_or(ran_out, Ordering::Relaxed) || ran_out) {
                report(info);
            }
        }));
    });
}
