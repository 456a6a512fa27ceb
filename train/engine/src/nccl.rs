//! Connecting the ranks' GPUs by NCCL, with MPI to introduce them. They use it only if all of them can, and
//! only once it has given what MPI gives.

use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;

use burn::tensor::Device;
use playlike_nn::Precision;
use playlike_nn::ops::cuda::Communicator;
use playlike_nn::ops::{Implementation, Operation};
use playlike_nn::tensors::{floats, to_host};

use crate::ranks::Ranks;

/// All ranks must call it. The first call's answer stands.
pub fn connection(ranks: Ranks, device: &Device) -> Option<&'static Communicator> {
    static CONNECTION: OnceLock<Option<Communicator>> = OnceLock::new();
    if ranks.is_alone() {
        return None;
    }
    let connect = || {
        let outcome = connect(ranks, device);
        match &outcome {
            Ok(_) => tracing::info!("all_reduce: nccl sums the gradients on the GPUs"),
            Err(_) if *device == Device::flex() => {}
            Err(reason) => tracing::warn!("all_reduce falls back to mpi, through the host; {reason}"),
        }
        outcome.ok()
    };
    CONNECTION.get_or_init(connect).as_ref()
}

fn connect(ranks: Ranks, device: &Device) -> Result<Communicator, String> {
    // The ranks' weights stay equal only if they take the norm and the step by the same kernels.
    let needs = [
        (Operation::AllReduce, Implementation::Nccl),
        (Operation::GradientNorm, Implementation::Fused),
        (Operation::Adamw, Implementation::Fused),
    ];
    let is_ready =
        needs.into_iter().try_for_each(|(operation, needed)| match operation.select(device, Precision::F32) {
            found if found.implementation == needed => Ok(()),
            found => Err(format!("{operation} is {}: {}", found.implementation, found.reason)),
        });
    unanimous(ranks, is_ready)?;

    let id = unanimous(ranks, if ranks.is_leader() { Communicator::new_id() } else { Ok([0; _]) })?;
    let id = ranks.gather(&id).swap_remove(0).try_into().expect("all sent equally many bytes");
    let communicator = unanimous(ranks, Communicator::join(device, id, ranks.part.index(), ranks.part.count()))?;
    unanimous(ranks, compare_with_mpi(&communicator, ranks, device))?;
    Ok(communicator)
}

/// `own`, unless any rank failed.
fn unanimous<T>(ranks: Ranks, own: Result<T, String>) -> Result<T, String> {
    let failed = ranks.gather(&[own.is_err().into()]).iter().position(|vote| vote[0] == 1);
    let own = own?;
    failed.map_or(Ok(own), |rank| Err(format!("rank {rank} cannot use NCCL; run `playlike doctor` on its machine")))
}

fn compare_with_mpi(communicator: &Communicator, ranks: Ranks, device: &Device) -> Result<(), String> {
    const LENGTHS: [usize; 3] = [1, 1000, 37];
    // Small integers, whose sums are exact in any order.
    let of_rank =
        |rank: usize| LENGTHS.map(|length| Vec::from_iter((0..length).map(|at| ((at + 3 * rank) % 11 + rank) as f32)));
    let own = of_rank(ranks.part.index());
    let on_device = || Vec::from_iter(own.iter().map(|values| floats(values.clone(), [values.len()], device)));
    // NCCL connects the ranks only at their first sum, so this is where a faulty network shows, as a panic.
    let sent =
        panic::catch_unwind(AssertUnwindSafe(|| [communicator.sum(on_device()), communicator.broadcast(on_device())]));
    let found = unanimous(ranks, sent.map_err(|_| "its first sum failed".into()))?;
    let found = found.map(|tensors| Vec::from_iter(tensors.into_iter().flat_map(to_host)));

    let mut sums = own.concat();
    ranks.sum(&mut sums);
    if found == [sums, of_rank(0).concat()] { Ok(()) } else { Err("NCCL's results differ from MPI's".into()) }
}
