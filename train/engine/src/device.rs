//! Choosing where networks run. A device that was asked for and is missing is an error; nothing
//! falls back silently.

use std::fmt;
use std::str::FromStr;

use burn::tensor::Device;
use playlike_nn::{Precision, ops};

use crate::EngineError;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DeviceChoice {
    /// CUDA, else a real GPU through wgpu, else the CPU.
    #[default]
    Auto,
    Cpu,
    Cuda(usize),
    Wgpu,
}

impl FromStr for DeviceChoice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "wgpu" => Ok(Self::Wgpu),
            "cuda" => Ok(Self::Cuda(0)),
            other => {
                let index = other.strip_prefix("cuda:").and_then(|index| index.parse().ok());
                index.map(Self::Cuda).ok_or("use auto, cpu, cuda, cuda:N or wgpu")
            }
        }
    }
}

impl fmt::Display for DeviceChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Cpu => f.write_str("cpu"),
            Self::Cuda(index) => write!(f, "cuda:{index}"),
            Self::Wgpu => f.write_str("wgpu"),
        }
    }
}

/// A device that is there, and works.
#[derive(Clone, Debug)]
pub struct Compute {
    pub device: Device,
    /// Never `Auto`.
    pub kind: DeviceChoice,
    pub name: String,
    /// Whether a GPU is only being imitated on the CPU.
    pub software: bool,
}

impl Compute {
    /// Fails unless the device can multiply in `precision`.
    pub fn require(&self, precision: Precision) -> Result<(), EngineError> {
        if self.kind == DeviceChoice::Cpu && precision != Precision::F32 {
            tracing::warn!("the CPU only imitates {precision}, and far more slowly than it runs f32");
        }
        match self.device.supports_dtype(precision.dtype()) {
            true => Ok(()),
            false => Err(EngineError::Device(format!("{self} has no {precision}; set `precision = \"f32\"`"))),
        }
    }

    /// Returns once all work so far is done. A kernel's failure shows only when its result is read.
    pub fn wait(&self) {
        self.device.sync().unwrap_or_else(|error| panic!("{error}"));
    }
}

impl fmt::Display for Compute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}{})", self.kind, self.name, if self.software { ", in software" } else { "" })
    }
}

impl DeviceChoice {
    pub fn open_named(name: &str) -> Result<Compute, EngineError> {
        name.parse::<Self>().map_err(|remedy| EngineError::Device(format!("{name:?} is no device; {remedy}")))?.open()
    }

    pub fn open(self) -> Result<Compute, EngineError> {
        ops::disabled().map_err(|problem| EngineError::Device(problem.into()))?;
        self.probe()
            .map_err(|reason| EngineError::Device(format!("cannot use {self}: {reason}, or use `--device cpu`")))
    }

    /// The device, or why there is none and what would help.
    pub fn probe(self) -> Result<Compute, String> {
        #[cfg(any(feature = "cuda", feature = "autotune"))]
        ops::gpu::keep_kernels(crate::ranks::Ranks::current().part.index());
        match self {
            Self::Cpu => Ok(cpu()),
            Self::Cuda(index) => cuda(index).map_err(|unusable| unusable.reason),
            Self::Wgpu => wgpu(),
            Self::Auto => Ok(best_available()),
        }
    }
}

/// Why CUDA cannot be used.
struct NoCuda {
    reason: String,
    /// Whether the machine has an NVIDIA GPU all the same.
    has_gpu: bool,
}

fn best_available() -> Compute {
    let NoCuda { reason, has_gpu } = match cuda(0) {
        Ok(found) => return found,
        Err(unusable) => unusable,
    };
    if !has_gpu && cfg!(feature = "cuda") {
        tracing::info!("passing over cuda:0: {reason}");
    }
    let chosen = match wgpu() {
        Ok(found) if !found.software => found,
        passed_over => {
            match passed_over {
                Ok(software) => tracing::info!("passing over {software}"),
                Err(reason) if cfg!(feature = "wgpu") => tracing::info!("passing over wgpu: {reason}"),
                Err(_) => {}
            }
            cpu()
        }
    };
    // A build for wgpu alone that has found the GPU is doing what it was built for.
    if has_gpu && (chosen.kind == DeviceChoice::Cpu || cfg!(feature = "cuda")) {
        tracing::warn!(
            "there is an NVIDIA GPU, but it cannot be used: {reason}. Going on with `--device {}`",
            chosen.kind
        );
    }
    chosen
}

fn cpu() -> Compute {
    let name = format!("{} threads", rayon::current_num_threads());
    Compute { device: Device::flex(), kind: DeviceChoice::Cpu, name, software: false }
}

/// Whether Linux has given this process an NVIDIA GPU, which it can tell without the driver's library.
fn is_given_a_gpu() -> bool {
    let is_hidden = std::env::var("CUDA_VISIBLE_DEVICES").is_ok_and(|devices| matches!(devices.trim(), "" | "-1"));
    !is_hidden && std::fs::File::open("/dev/nvidiactl").is_ok()
}

#[cfg(not(feature = "cuda"))]
fn cuda(_: usize) -> Result<Compute, NoCuda> {
    Err(NoCuda { reason: "this build has no CUDA; build with `--features cuda`".into(), has_gpu: is_given_a_gpu() })
}

#[cfg(not(feature = "wgpu"))]
fn wgpu() -> Result<Compute, String> {
    Err("this build has no wgpu; build with `--features wgpu`".into())
}

#[cfg(feature = "cuda")]
fn cuda(index: usize) -> Result<Compute, NoCuda> {
    use ops::cuda::Unusable;

    let faulty = |reason| NoCuda { reason, has_gpu: true };
    let index = match ops::cuda::device_count() {
        Err(Unusable::Absent(reason)) => return Err(NoCuda { reason, has_gpu: is_given_a_gpu() }),
        Err(Unusable::Faulty(reason)) => return Err(faulty(reason)),
        Ok(count) if index >= count => {
            return Err(faulty(format!("there are only {count} CUDA devices; number them from cuda:0")));
        }
        // The ranks of a machine take its devices in turn. Slurm may instead show each only its own.
        Ok(count) => (index + crate::ranks::Ranks::current().local) % count,
    };
    let device = &Device::cuda(index);
    // A kernel on f16 includes CUDA's headers, and so shows whether those suit the compiler.
    gpu::run_a_kernel(device, burn::tensor::DType::F16).map_err(|cause| {
        faulty(format!("a first kernel failed ({cause}); check that the GPU is free, and that CUDA_PATH is of CUDA 13"))
    })?;
    let name = device.identity().map(|identity| identity.name).unwrap_or_default();
    Ok(Compute { device: device.clone(), kind: DeviceChoice::Cuda(index), name, software: false })
}

#[cfg(feature = "wgpu")]
fn wgpu() -> Result<Compute, String> {
    // wgpu can be set up only once in a process.
    static FOUND: std::sync::LazyLock<Result<Compute, String>> = std::sync::LazyLock::new(|| {
        let set_up = gpu::quietly(|| Device::wgpu_options().init_with_setup().map_err(|error| error.to_string()));
        let advice = |cause| format!("no adapter works ({cause}); install a Vulkan, Metal or DirectX 12 driver");
        let (device, setup) = set_up.flatten().map_err(advice)?;
        gpu::run_a_kernel(&device, burn::tensor::DType::F32).map_err(advice)?;
        let adapter = setup.adapter.get_info();
        let software = adapter.device_type == burn::tensor::wgpu::wgpu::DeviceType::Cpu;
        Ok(Compute { device, kind: DeviceChoice::Wgpu, name: adapter.name, software })
    });
    FOUND.clone()
}

#[cfg(any(feature = "cuda", feature = "wgpu"))]
mod gpu {
    use burn::tensor::{DType, Device, Tensor};
    // The GPU libraries report a missing driver or compiler by panicking.
    pub use playlike_core::panics::quietly;

    pub fn run_a_kernel(device: &Device, dtype: DType) -> Result<(), String> {
        quietly(|| drop((Tensor::<1>::ones([4], device) * 2.0).cast(dtype).into_data()))
    }
}
