//! Calling a library in order with CubeCL's kernels.
//!
//! CubeCL's streams cannot be reached, and the default stream does not order them. So the libraries get a
//! stream of their own, which waits for an event of the whole context, and then makes the context wait for it.

use std::ffi::c_void;
use std::sync::Arc;
use std::time::Instant;

use burn::tensor::{DType, Device};
use burn_cubecl::CubeDevice;
use cubecl_runtime::runtime::Runtime;
use cudarc::driver::result::{self, event, stream};
use cudarc::driver::{DriverError, sys};

use super::{Kept, Raw, reason};
use crate::ops::gpu::array::Array;
use crate::ops::{Implementation, Operation, profile};

type Server = <cubecl_cuda::CudaRuntime as Runtime>::Server;

pub type Address = *mut c_void;

pub struct Stream {
    pub handle: sys::CUstream,
    context: sys::CUcontext,
    before: sys::CUevent,
    after: sys::CUevent,
}

impl Stream {
    /// Of the current context.
    fn of(device: &CubeDevice) -> Result<Arc<Raw<Self>>, String> {
        static STREAMS: Kept<CubeDevice, Raw<Stream>> = Kept::new();
        let new = || {
            let event = || event::create(sys::CUevent_flags::CU_EVENT_DISABLE_TIMING);
            let context = result::ctx::get_current()?.ok_or(DriverError(sys::CUresult::CUDA_ERROR_INVALID_CONTEXT))?;
            let handle = stream::create(stream::StreamKind::NonBlocking)?;
            Ok(Raw(Self { handle, context, before: event()?, after: event()? }))
        };
        STREAMS.get(device.clone(), || new().map_err(reason::<DriverError>("creating a stream")))
    }

    /// Makes this stream wait for all of the context's work so far.
    fn enter(&self, ordering: Implementation) -> Result<(), DriverError> {
        if ordering != Implementation::Events {
            return result::ctx::synchronize();
        }
        // SAFETY: the stream and the event are of this context, and none is ever destroyed.
        unsafe {
            sys::cuCtxRecordEvent(self.context, self.before).result()?;
            stream::wait_event(self.handle, self.before, sys::CUevent_wait_flags::CU_EVENT_WAIT_DEFAULT)
        }
    }

    /// Makes all of the context's later work wait for this stream. Its buffers may then be reused.
    fn leave(&self, ordering: Implementation) -> Result<(), DriverError> {
        if ordering != Implementation::Events {
            return result::ctx::synchronize();
        }
        // SAFETY: as in `enter`.
        unsafe {
            event::record(self.after, self.handle)?;
            sys::cuCtxWaitEvent(self.context, self.after).result()
        }
    }
}

/// Runs `task` on the device's thread with its context current, once CubeCL has sent all earlier launches.
/// It is given the arrays' addresses, which hold only until it returns. There must be at least one array.
pub fn in_context<T: Send + 'static>(
    arrays: &[&Array],
    task: impl FnOnce(&Stream, &[Address]) -> Result<T, String> + Send,
) -> Result<T, String> {
    let (client, device) = (arrays[0].client(), &arrays[0].0.device);
    let outcome = client.exclusive(|| {
        let held: Result<Vec<_>, _> =
            arrays.iter().map(|array| client.get_resource::<Server>(array.0.handle.clone())).collect();
        held.map(|held| {
            let addresses = Vec::from_iter(held.iter().map(|held| held.resource().ptr as Address));
            task(&Stream::of(device)?.0, &addresses)
        })
    });
    // An array that could not be allocated or written is no fault of the library's, and must not be kept as one.
    outcome.flatten().unwrap_or_else(|error| panic!("{error}"))
}

/// As [`in_context`], for a `call` that puts work on the stream. It panics on failure, as Burn's operations do.
pub fn enqueue(
    operation: Operation,
    function: &'static str,
    arrays: &[&Array],
    call: impl FnOnce(&Stream, &[Address]) -> Result<(), String> + Send,
) {
    let (ordering, _) = Operation::LibraryOrdering.choose(&Device::new(arrays[0].0.device.clone()), DType::F32);
    if let Err(cause) = enqueue_by(ordering, function, arrays, call) {
        panic!("{function} failed: {cause}. PLAYLIKE_DISABLE={operation} does without it");
    }
}

pub fn enqueue_by(
    ordering: Implementation,
    function: &'static str,
    arrays: &[&Array],
    call: impl FnOnce(&Stream, &[Address]) -> Result<(), String> + Send,
) -> Result<(), String> {
    let ordering = if profile::is_on() { Implementation::Synchronize } else { ordering };
    in_context(arrays, |stream, addresses| {
        stream.enter(ordering).map_err(reason("waiting for the kernels before it"))?;
        let start = Instant::now();
        let called = call(stream, addresses);
        stream.leave(ordering).map_err(reason("ordering the kernels after it"))?;
        if profile::is_on() {
            profile::record(function.into(), start.elapsed());
        }
        called
    })
}

/// Copies `x` on the libraries' stream, which is the simplest work that can show whether `ordering` holds.
pub fn copy_by(ordering: Implementation, x: &Array) -> Result<Array, String> {
    let (y, bytes) = (x.empty_like(), x.len() * x.dtype().size());
    enqueue_by(ordering, "cuMemcpyDtoDAsync", &[x, &y], |stream, at| {
        // SAFETY: both arrays have that many bytes.
        unsafe { result::memcpy_dtod_async(at[1] as u64, at[0] as u64, bytes, stream.handle) }.map_err(reason("a copy"))
    })?;
    Ok(y)
}

/// Scratch memory for a library's call.
pub fn workspace(near: &Array, bytes: usize) -> Array {
    near.empty([bytes.div_ceil(size_of::<f32>()).max(1)], DType::F32)
}
