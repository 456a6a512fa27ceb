//! Running out of memory, as an error that names the setting to lower.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};

use burn::tensor::Device;
use playlike_core::panics;
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System};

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
    GPU_RAN_OUT.store(false, Ordering::Relaxed);
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|cause| {
        match GPU_RAN_OUT.load(Ordering::Relaxed) || is_a_symptom(panics::message(&*cause)) {
            true => Err(error("the GPU ran out of memory".into())),
            false => panic::resume_unwind(cause),
        }
    })
}

fn is_a_symptom(message: &str) -> bool {
    SYMPTOMS.iter().any(|symptom| message.to_lowercase().contains(symptom))
}

/// Memory and swap, or a container's share of them. Zero where the system does not tell.
pub fn host_bytes() -> u64 {
    let system = System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::everything()));
    system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory) + system.total_swap()
}

/// What this process holds now. Zero where the system does not tell.
pub(crate) fn resident_bytes() -> u64 {
    let (mut system, Ok(own)) = (System::new(), sysinfo::get_current_pid()) else { return 0 };
    let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, memory);
    system.process(own).map_or(0, |process| process.memory())
}

/// Burn panics when an allocation fails, often on a thread of its own, and then in whatever needed it. This lets
/// [`guard`] see the first of those. It replaces the panic hook, which only the owner of the process may do.
pub fn notice_gpu_panics() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        let ran_out = is_a_symptom(panics::message(info.payload()));
        if !(GPU_RAN_OUT.fetch_or(ran_out, Ordering::Relaxed) || ran_out) {
            report(info);
        }
    }));
}
