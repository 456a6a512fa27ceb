//! Whether this machine can run CUDA kernels, and if not, which part is at fault.

use std::path::Path;

use cudarc::driver::sys::{CUdevice_attribute, CUresult};
use cudarc::driver::{self, DriverError};
use cudarc::nvrtc;

/// As the driver numbers them: 13.0.
const OLDEST_CUDA: i32 = 13_000;
const OLDEST_CAPABILITY: [i32; 2] = [7, 5];
/// What generated kernels include.
const HEADERS: [&str; 4] = ["cuda_runtime.h", "cuda_fp16.h", "cuda_bf16.h", "crt/host_defines.h"];

#[derive(Clone, Debug)]
pub enum Unusable {
    /// There is no driver, or it sees no device.
    Absent(String),
    /// There is a GPU, and something that it needs is wrong.
    Faulty(String),
}

/// How many devices there are, if the driver, NVRTC and the headers are all fit for use.
pub fn device_count() -> Result<usize, Unusable> {
    let (count, cuda) = check_driver()?;
    check_nvrtc(cuda).and_then(|()| check_headers()).map_err(Unusable::Faulty)?;
    Ok(count)
}

fn dotted(version: i32) -> String {
    format!("{}.{}", version / 1000, version % 1000 / 10)
}

/// The number of devices, and the newest CUDA that the driver supports.
fn check_driver() -> Result<(usize, i32), Unusable> {
    // SAFETY: this only tries to load the library.
    if !unsafe { driver::sys::is_culib_present() } {
        return Err(Unusable::Absent("NVIDIA's driver (libcuda) was not found; check that `nvidia-smi` works".into()));
    }
    let faulty = |DriverError(status)| {
        Unusable::Faulty(format!("NVIDIA's driver does not start ({status:?}); check that `nvidia-smi` works"))
    };
    let count = match driver::result::init().and_then(|()| driver::result::device::get_count()) {
        Ok(0) | Err(DriverError(CUresult::CUDA_ERROR_NO_DEVICE | CUresult::CUDA_ERROR_STUB_LIBRARY)) => {
            return Err(Unusable::Absent(
                "no CUDA device was found; check `nvidia-smi` and CUDA_VISIBLE_DEVICES".into(),
            ));
        }
        count => count.map_err(faulty)?,
    };
    let mut cuda = 0;
    // SAFETY: it writes one integer.
    unsafe { driver::sys::cuDriverGetVersion(&raw mut cuda) }.result().map_err(faulty)?;
    if cuda < OLDEST_CUDA {
        let cuda = dotted(cuda);
        return Err(Unusable::Faulty(format!(
            "the driver is for CUDA {cuda}, and 13.0 is needed; install driver 580 or later"
        )));
    }
    let capabilities: Result<Vec<_>, _> = (0..count).map(capability).collect();
    match capabilities.map_err(faulty)?.into_iter().max() {
        Some(best @ [major, minor]) if best < OLDEST_CAPABILITY => Err(Unusable::Faulty(format!(
            "the GPU has compute capability {major}.{minor}, and CUDA 13 needs 7.5; build with `--features wgpu,autotune`"
        ))),
        _ => Ok((count as usize, cuda)),
    }
}

fn capability(ordinal: i32) -> Result<[i32; 2], DriverError> {
    let device = driver::result::device::get(ordinal)?;
    // SAFETY: the device is the driver's own.
    let get = |attribute| unsafe { driver::result::device::get_attribute(device, attribute) };
    Ok([
        get(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
        get(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
    ])
}

fn check_nvrtc(driver: i32) -> Result<(), String> {
    // SAFETY: this only tries to load the library.
    if !unsafe { nvrtc::sys::is_culib_present() } {
        return Err(super::missing("NVRTC, CUDA's run-time compiler,", "libnvrtc.so.13"));
    }
    let (mut major, mut minor) = (0, 0);
    // SAFETY: it writes two integers.
    unsafe { nvrtc::sys::nvrtcVersion(&raw mut major, &raw mut minor) }
        .result()
        .map_err(super::reason("nvrtcVersion"))?;
    match 1000 * major + 10 * minor {
        ..OLDEST_CUDA => Err(format!("NVRTC is {major}.{minor}; put NVRTC 13 before it on LD_LIBRARY_PATH")),
        version if version > driver => Err(format!(
            "NVRTC {major}.{minor} is newer than the driver, which could not load its kernels; \
             install NVRTC {}, or a newer driver",
            dotted(driver)
        )),
        _ => Ok(()),
    }
}

fn check_headers() -> Result<(), String> {
    let remedy = "set CUDA_PATH to the folder that holds CUDA 13's include/";
    let root = cubecl_cuda::install::cuda_path().ok_or(format!("CUDA's headers were not found; {remedy}"))?;
    let folder = Path::new(&root).join("include");
    match HEADERS.into_iter().find(|header| !folder.join(header).is_file()) {
        Some(header) => Err(format!("CUDA's headers are incomplete: {} has no {header}; {remedy}", folder.display())),
        None => Ok(()),
    }
}
