//! Where a GPU's time goes, by kernel.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct KernelTime {
    /// A kernel, or a function of a library.
    pub kernel: String,
    pub launches: u64,
    pub milliseconds: f64,
}

/// Present while a profile is being taken.
fn times() -> MutexGuard<'static, Option<BTreeMap<String, KernelTime>>> {
    static TIMES: Mutex<Option<BTreeMap<String, KernelTime>>> = Mutex::new(None);
    TIMES.lock().expect("nothing panics under this lock")
}

/// Runs `work` one kernel at a time, and also gives the kernels' times, longest first. The CPU has none.
pub fn profile<T>(work: impl FnOnce() -> T) -> (T, Vec<KernelTime>) {
    *times() = Some(BTreeMap::new());
    let result = {
        #[cfg(feature = "gpu")]
        let _observation = observer::install();
        work()
    };
    let mut kernels = Vec::from_iter(times().take().into_iter().flat_map(BTreeMap::into_values));
    kernels.sort_by(|a, b| b.milliseconds.total_cmp(&a.milliseconds));
    (result, kernels)
}

#[cfg(feature = "cuda")]
pub(super) fn is_on() -> bool {
    times().is_some()
}

#[cfg(feature = "gpu")]
pub(super) fn record(kernel: String, duration: std::time::Duration) {
    if let Some(times) = &mut *times() {
        let time = times.entry(kernel.clone()).or_insert(KernelTime { kernel, launches: 0, milliseconds: 0.0 });
        time.launches += 1;
        time.milliseconds += 1e3 * duration.as_secs_f64();
    }
}

#[cfg(feature = "gpu")]
mod observer {
    use std::sync::Arc;
    use std::time::Duration;

    use cubecl_runtime::config::{TypeNameFormatLevel, type_name_format};
    use cubecl_runtime::logging::{LaunchObservation, LaunchObserver, TimingMethod, TimingRequest};

    struct Timer;

    pub fn install() -> LaunchObservation {
        LaunchObservation::new(Arc::new(Timer))
    }

    impl LaunchObserver for Timer {
        fn launched(&self, _: &'static str) {}

        fn timing(&self) -> TimingRequest {
            TimingRequest::Resolved
        }

        fn timed(&self, kernel: &'static str, duration: Duration, _: TimingMethod) {
            super::record(type_name_format(kernel, TypeNameFormatLevel::Balanced), duration);
        }
    }
}
