//! Before a GPU first uses a fast implementation, it is compared with the stock one on the CPU, on small
//! inputs and gradients included. If it differs or cannot run, the next one is tried, with a warning.

mod cases;
mod trial;

use std::collections::HashSet;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, MutexGuard};

use burn::tensor::{DType, Device};
use burn_cubecl::CubeDevice;
use playlike_core::panics;

use self::trial::Trial;
use super::gpu::array::cube_device;
use super::{Implementation, Operation};

type Verdict = (Implementation, &'static str);
/// With an implementation that is ruled out, if any.
type Question = (Operation, DType, Device, Option<Implementation>);

fn verdicts() -> MutexGuard<'static, Vec<(Question, Verdict)>> {
    static VERDICTS: Mutex<Vec<(Question, Verdict)>> = Mutex::new(Vec::new());
    VERDICTS.lock().expect("nothing panics under this lock")
}

/// The implementation to use, and why.
pub fn verdict(operation: Operation, device: &Device, dtype: DType) -> Verdict {
    verdict_without(None, operation, device, dtype)
}

/// What to use for sizes that `refusing` will not work on. It warns once of each `refusal`.
pub fn after_refusal(
    refusing: Implementation,
    refusal: &str,
    operation: Operation,
    device: &Device,
    dtype: DType,
) -> Implementation {
    static WARNED: Mutex<Option<HashSet<String>>> = Mutex::new(None);
    let (next, _) = verdict_without(Some(refusing), operation, device, dtype);
    let warning = format!("{operation} falls back to {next} for some sizes, which is slower; {refusal}");
    if WARNED.lock().expect("nothing panics under this lock").get_or_insert_default().insert(warning.clone()) {
        tracing::warn!("{warning}");
    }
    next
}

fn verdict_without(ruled_out: Option<Implementation>, operation: Operation, device: &Device, dtype: DType) -> Verdict {
    let key = (operation, dtype, device.clone().without_autodiff(), ruled_out);
    let known = verdicts().iter().find(|(known, _)| *known == key).map(|&(_, verdict)| verdict);
    // Not under the lock: a library's check needs the verdict on ordering.
    known.unwrap_or_else(|| {
        let (candidates, otherwise) = candidates(operation, &key.2);
        let candidates = Vec::from_iter(candidates.iter().copied().filter(|&each| Some(each) != ruled_out));
        let (implementation, reason) = first_that_passes(operation, &candidates, otherwise, |implementation| {
            let trial = Trial { device: &key.2, dtype, implementation };
            // Burn and cudarc report a kernel that does not compile, or a missing symbol, by panicking.
            panic::catch_unwind(AssertUnwindSafe(|| examine(operation, &trial))).unwrap_or_else(|cause| {
                Err(format!("it failed: {}", panics::message(&*cause).lines().next().unwrap_or("no reason given")))
            })
        });
        let verdict = (implementation, &*reason.leak());
        verdicts().push((key.clone(), verdict));
        verdict
    })
}

/// The fast implementations, best first, and the reason if there are none.
fn candidates(operation: Operation, device: &Device) -> (&'static [Implementation], &'static str) {
    use Implementation::*;
    let is_cuda = matches!(cube_device(device), Some(CubeDevice::Cuda(_)));
    let candidates: &[Implementation] = match operation {
        Operation::Convolution if is_cuda => &[Cudnn, ImplicitGemm],
        Operation::Convolution if cfg!(feature = "autotune") => return (&[], "Burn tunes its own kernels"),
        Operation::Convolution => &[ImplicitGemm],
        Operation::Linear if is_cuda => &[Cublaslt],
        Operation::LibraryOrdering if is_cuda => &[Events],
        Operation::AllReduce if is_cuda => &[Nccl],
        Operation::Linear | Operation::LibraryOrdering | Operation::AllReduce => &[],
        Operation::ResidentFeatures => &[Implementation::Device],
        _ => &[Fused],
    };
    (candidates, "NVIDIA's libraries need CUDA")
}

fn first_that_passes(
    operation: Operation,
    candidates: &[Implementation],
    if_none: &str,
    examine: impl Fn(Implementation) -> Result<String, String>,
) -> (Implementation, String) {
    let (mut failures, mut chosen) = (Vec::new(), None);
    for &candidate in candidates {
        match examine(candidate) {
            Ok(finding) => chosen = Some((candidate, finding)),
            Err(failure) => failures.push(format!("not {candidate}: {failure}")),
        }
        if chosen.is_some() {
            break;
        }
    }
    let (implementation, finding) = chosen.unzip();
    let implementation = implementation.unwrap_or(operation.fallback());
    if !failures.is_empty() {
        tracing::warn!("{operation} falls back to {implementation}, which is slower; {}", failures.join("; "));
    }
    failures.extend(finding.or(candidates.is_empty().then(|| if_none.into())));
    (implementation, failures.join("; "))
}

/// What was found, if the implementation may be used.
fn examine(operation: Operation, trial: &Trial) -> Result<String, String> {
    let library = match trial.implementation {
        #[cfg(feature = "cuda")]
        Implementation::Cudnn => format!("cuDNN {} ", super::cuda::cudnn::version()?),
        #[cfg(feature = "cuda")]
        Implementation::Cublaslt => format!("cuBLASLt {} ", super::cuda::cublas_lt_version()?),
        #[cfg(feature = "cuda")]
        Implementation::Nccl => {
            return Ok(format!(
                "NCCL {} loads, and is compared with MPI when ranks start",
                super::cuda::nccl::version()?
            ));
        }
        #[cfg(feature = "cuda")]
        Implementation::Events => return cases::ordering(trial),
        Implementation::Device => return Ok("where they fit in one buffer".into()),
        _ => String::new(),
    };
    Ok(format!("{library}agrees with the CPU to {:.0e}", cases::largest_difference(operation, trial)?))
}
