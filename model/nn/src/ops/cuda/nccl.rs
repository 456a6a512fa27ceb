//! Sums over the GPUs of several processes, by NCCL.
//!
//! cudarc's loader never tries `libnccl.so.2`, which is the only name in NVIDIA's packages for Python. So the
//! few functions are looked up here, with cudarc's types.

use std::ffi::{c_int, c_void};
use std::sync::LazyLock;

use burn::tensor::{Device, Tensor};
use cudarc::nccl::sys::{cudaStream_t, ncclComm_t, ncclDataType_t, ncclRedOp_t, ncclResult_t, ncclUniqueId};
use libloading::Library;

use super::stream::{Address, enqueue, in_context};
use super::{Raw, missing};
use crate::ops::Operation;
use crate::ops::gpu::array::Array;
use crate::tensors::floats;

/// Tensors are sent in groups of up to this size, each of which NCCL runs as one operation.
const BUCKET_BYTES: usize = 32 << 20;
const FILE: &str = "libnccl.so.2";

/// `Detail` is a sum's operator, or a broadcast's root.
type Collective<Detail> = unsafe extern "C" fn(
    *const c_void,
    Address,
    usize,
    ncclDataType_t,
    Detail,
    ncclComm_t,
    cudaStream_t,
) -> ncclResult_t;

struct Nccl {
    get_version: unsafe extern "C" fn(*mut c_int) -> ncclResult_t,
    get_unique_id: unsafe extern "C" fn(*mut ncclUniqueId) -> ncclResult_t,
    comm_init_rank: unsafe extern "C" fn(*mut ncclComm_t, c_int, ncclUniqueId, c_int) -> ncclResult_t,
    group_start: unsafe extern "C" fn() -> ncclResult_t,
    group_end: unsafe extern "C" fn() -> ncclResult_t,
    all_reduce: Collective<ncclRedOp_t>,
    broadcast: Collective<c_int>,
    _library: Library,
}

fn nccl() -> Result<&'static Nccl, String> {
    // SAFETY: the signatures are those of nccl.h, and the library outlives the pointers into it.
    static NCCL: LazyLock<Result<Nccl, libloading::Error>> = LazyLock::new(|| unsafe {
        let library = Library::new(FILE)?;
        Ok(Nccl {
            get_version: *library.get("ncclGetVersion")?,
            get_unique_id: *library.get("ncclGetUniqueId")?,
            comm_init_rank: *library.get("ncclCommInitRank")?,
            group_start: *library.get("ncclGroupStart")?,
            group_end: *library.get("ncclGroupEnd")?,
            all_reduce: *library.get("ncclAllReduce")?,
            broadcast: *library.get("ncclBroadcast")?,
            _library: library,
        })
    });
    NCCL.as_ref().map_err(|_| missing("NCCL", FILE))
}

fn succeeded(function: &str, status: ncclResult_t) -> Result<(), String> {
    match status {
        ncclResult_t::ncclSuccess => Ok(()),
        other => Err(format!("{function} gave {other:?}; NCCL_DEBUG=WARN tells more")),
    }
}

/// As `2.28.9`, or why NCCL cannot be used.
pub fn version() -> Result<String, String> {
    let mut version = 0;
    // SAFETY: it writes one integer.
    succeeded("ncclGetVersion", unsafe { (nccl()?.get_version)(&raw mut version) })?;
    Ok(format!("{}.{}.{}", version / 10_000, version / 100 % 100, version % 100))
}

/// One rank's end of the connection. Every method must be called by all ranks, in the same order.
pub struct Communicator {
    nccl: &'static Nccl,
    handle: Raw<ncclComm_t>,
}

impl Communicator {
    pub const ID_BYTES: usize = size_of::<ncclUniqueId>();

    /// One rank makes this, and hands it to all.
    pub fn new_id() -> Result<[u8; Self::ID_BYTES], String> {
        let mut id = ncclUniqueId { internal: [0; Self::ID_BYTES] };
        // SAFETY: it fills in the id.
        succeeded("ncclGetUniqueId", unsafe { (nccl()?.get_unique_id)(&raw mut id) })?;
        Ok(bytemuck::cast(id.internal))
    }

    /// Waits for the other ranks, each of which needs a GPU of its own.
    pub fn join(device: &Device, id: [u8; Self::ID_BYTES], rank: usize, ranks: usize) -> Result<Self, String> {
        let (nccl, id) = (nccl()?, ncclUniqueId { internal: bytemuck::cast(id) });
        in_context(&[&Array::of(floats(vec![0.0], [1], device))], |_, _| {
            let mut handle = std::ptr::null_mut();
            // SAFETY: the device's context is current, which is how NCCL learns which one is meant.
            succeeded("ncclCommInitRank", unsafe {
                (nccl.comm_init_rank)(&raw mut handle, ranks as c_int, id, rank as c_int)
            })?;
            Ok(Self { nccl, handle: Raw(handle) })
        })
    }

    /// Each f32 tensor's sum over the ranks.
    pub fn sum(&self, tensors: Vec<Tensor<1>>) -> Vec<Tensor<1>> {
        self.in_buckets("ncclAllReduce", self.nccl.all_reduce, ncclRedOp_t::ncclSum, tensors)
    }

    /// Rank 0's f32 tensors.
    pub fn broadcast(&self, tensors: Vec<Tensor<1>>) -> Vec<Tensor<1>> {
        self.in_buckets("ncclBroadcast", self.nccl.broadcast, 0, tensors)
    }

    fn in_buckets<Detail: Copy + Sync>(
        &self,
        name: &'static str,
        collective: Collective<Detail>,
        detail: Detail,
        tensors: Vec<Tensor<1>>,
    ) -> Vec<Tensor<1>> {
        let pairs = Vec::from_iter(tensors.into_iter().map(Array::of).map(|sent| [sent.empty_like(), sent]));
        let mut bytes = 0;
        let buckets = pairs.chunk_by(|[last, _], _| {
            bytes += last.len() * size_of::<f32>();
            let has_room = bytes < BUCKET_BYTES;
            bytes *= usize::from(has_room);
            has_room
        });
        for bucket in buckets {
            enqueue(Operation::AllReduce, name, &Vec::from_iter(bucket.as_flattened()), |stream, at| {
                let (Self { nccl, handle: Raw(handle) }, float) = (self, ncclDataType_t::ncclFloat32);
                // SAFETY: the two arrays of each pair are dense, and hold that many f32.
                unsafe {
                    succeeded("ncclGroupStart", (nccl.group_start)())?;
                    let sent = at.chunks(2).zip(bucket).try_for_each(|(at, [received, _])| {
                        let (count, stream) = (received.len(), stream.handle.cast());
                        succeeded(name, collective(at[1], at[0], count, float, detail, *handle, stream))
                    });
                    sent.and(succeeded("ncclGroupEnd", (nccl.group_end)()))
                }
            });
        }
        pairs.into_iter().map(|[received, _]| received.into_tensor()).collect()
    }
}
