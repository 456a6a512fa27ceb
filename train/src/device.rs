//! Choosing where networks run. A device that was asked for and is missing is an error; nothing
//! falls back silently.

use std::fmt;
use std::str::FromStr;

use burn::tensor::Device;
use playlike_model::Precision;

use crate::TrainError;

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
    pub fn require(&self, precision: Precision) -> Result<(), TrainError> {
        if self.kind == DeviceChoice::Cpu && precision != Precision::F32 {
            tracing::warn!("the CPU only imitates {precision}, and far more slowly than it runs f32");
        }
        match self.device.supports_dtype(precision.dtype()) {
            true => Ok(()),
            false => Err(TrainError::Device(format!("{self} has no {precision}; set `precision = \"f32\"`"))),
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
    pub fn open(self) -> Result<Compute, TrainError> {
        self.probe().map_err(|reason| TrainError::Device(format!("cannot use {self}: {reason}, or use `--device cpu`")))
    }

    /// The device, or why there is none and what would help.
    pub fn probe(self) -> Result<Compute, String> {
        #[cfg(feature = "autotune")]
        keep_tuned_kernels();
        match self {
            Self::Cpu => {
                let name = format!("{} threads", rayon::current_num_threads());
                Ok(Compute { device: Device::flex(), kind: self, name, software: false })
            }
            Self::Cuda(index) => cuda(index),
            Self::Wgpu => wgpu(),
            Self::Auto => {
                let built = [(Self::Cuda(0), cfg!(feature = "cuda")), (Self::Wgpu, cfg!(feature = "wgpu"))];
                for (gpu, _) in built.into_iter().filter(|&(_, built)| built) {
                    match gpu.probe() {
                        Ok(found) if found.software => tracing::info!("passing over {found}"),
                        Ok(found) => return Ok(found),
                        Err(reason) => tracing::info!("passing over {gpu}: {reason}"),
                    }
                }
                Self::Cpu.probe()
            }
        }
    }
}

/// Compiling and tuning take minutes, so their results are kept under `PLAYLIKE_HOME`. A `cubecl.toml`
/// can name another place.
#[cfg(feature = "autotune")]
fn keep_tuned_kernels() {
    use cubecl_runtime::config::{CubeClRuntimeConfig, RuntimeConfig, cache::CacheConfig};

    let mut config = CubeClRuntimeConfig::from_current_dir().override_from_env();
    config.compilation.cache = true;
    if let (Ok(home), CacheConfig::Target) = (playlike_encoding::home(), &config.environment.path) {
        config.environment.path = CacheConfig::Directory(home.join("kernels"));
    }
    let rank = crate::ranks::Ranks::current().part.index();
    if rank > 0 {
        // A cache takes one writer.
        config.environment.name += &format!("-rank-{rank}");
    }
    // Only the first call counts.
    CubeClRuntimeConfig::try_set(config);
}

#[cfg(not(feature = "cuda"))]
fn cuda(_: usize) -> Result<Compute, String> {
    Err("this build has no CUDA; build with `--features cuda`".into())
}

#[cfg(not(feature = "wgpu"))]
fn wgpu() -> Result<Compute, String> {
    Err("this build has no wgpu; build with `--features wgpu`".into())
}

#[cfg(feature = "cuda")]
fn cuda(index: usize) -> Result<Compute, String> {
    let devices = gpu::quietly(|| Device::enumerate(burn::tensor::DeviceType::Cuda).into_vec()).unwrap_or_default();
    let index = match devices.len() {
        0 => return Err("no CUDA device was found; check that `nvidia-smi` works".into()),
        count if index >= count => return Err(format!("there are only {count} CUDA devices; number them from cuda:0")),
        // The ranks of a machine take its devices in turn. Slurm may instead show each only its own.
        count => (index + crate::ranks::Ranks::current().local) % count,
    };
    let device = &devices[index];
    // A kernel on f16 needs one of CUDA's headers, and so shows whether those are there.
    gpu::run_a_kernel(device, burn::tensor::DType::F16).map_err(|cause| {
        format!("a first kernel failed ({cause}); install CUDA 13's NVRTC and headers, and set CUDA_PATH")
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
    use std::panic::{self, AssertUnwindSafe};

    use burn::tensor::{DType, Device, Tensor};

    /// The GPU libraries report a missing driver or compiler by panicking.
    pub fn quietly<T>(probe: impl FnOnce() -> T) -> Result<T, String> {
        let hook = panic::take_hook();
        panic::set_hook(Box::new(|_| ()));
        let outcome = panic::catch_unwind(AssertUnwindSafe(probe));
        panic::set_hook(hook);
        outcome.map_err(|cause| {
            let text = cause.downcast_ref::<String>().map(String::as_str).or(cause.downcast_ref().copied());
            text.and_then(|text| text.lines().next()).unwrap_or("no reason given").into()
        })
    }

    pub fn run_a_kernel(device: &Device, dtype: DType) -> Result<(), String> {
        quietly(|| drop((Tensor::<1>::ones([4], device) * 2.0).cast(dtype).into_data()))
    }
}
