//! NVIDIA's libraries, loaded at run time: cuDNN for convolutions, cuBLASLt for linear layers and NCCL for
//! sums over ranks. They work on CubeCL's buffers, from a stream of their own.

// Every call into them is through C.
#![allow(unsafe_code)]

mod cublas_lt;
pub(super) mod cudnn;
mod installation;
mod linear;
pub(super) mod nccl;
pub(super) mod stream;

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};

pub(super) use self::cublas_lt::version as cublas_lt_version;
pub use self::installation::{Unusable, device_count};
pub use self::linear::linear;
pub use self::nccl::Communicator;

/// Handles and plans, made on first use and kept for the life of the process. A failure is kept too.
struct Kept<K, V>(Mutex<Option<HashMap<K, Made<V>>>>);

type Made<V> = Result<Arc<V>, String>;

impl<K: Hash + Eq, V> Kept<K, V> {
    const fn new() -> Self {
        Self(Mutex::new(None))
    }

    /// Not under the lock, since `make` may wait for the device's thread, which may be on its way here.
    fn get(&self, key: K, make: impl FnOnce() -> Result<V, String>) -> Made<V> {
        let kept = || self.0.lock().expect("nothing panics under this lock");
        let known = kept().get_or_insert_default().get(&key).cloned();
        known.unwrap_or_else(|| {
            let made = make().map(Arc::new);
            kept().get_or_insert_default().entry(key).or_insert(made).clone()
        })
    }
}

/// Pointers that a library gave out.
struct Raw<T>(T);

// SAFETY: they are followed only by the libraries, and those are called only under `stream::in_context`,
// which runs one task at a time for each device.
unsafe impl<T> Send for Raw<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Raw<T> {}

/// A library's status, as the reason why `function` failed.
fn reason<E: std::fmt::Debug>(function: &'static str) -> impl Fn(E) -> String {
    move |status| format!("{function} gave {status:?}")
}

fn missing(library: &str, file: &str) -> String {
    format!("{library} was not found; put the folder of {file} on LD_LIBRARY_PATH")
}
