//! A stand-in for `cubecl-llvm`, whose build script downloads LLVM.
//!
//! `cubecl-cuda` always links that crate, but with its `cpp` feature it compiles kernels through
//! NVRTC and calls only [`nvptx::ptx_version::PtxVersion::for_driver`]. The rest exists to satisfy
//! the type checker.

use core::ffi::c_char;

use cubecl_core::ir::nvidia::SmArch;
use cubecl_core::prelude::KernelDefinition;
use cubecl_runtime::compiler::CompilationError;
use cubecl_runtime::kernel::BufferIOAttr;

const NEVER_SELECTED: &str = "playlike builds cubecl-cuda with `cpp`, which selects NVRTC";

pub mod nvptx {
    pub mod ptx_version {
        #[derive(Clone, Copy, Debug)]
        pub struct PtxVersion;

        impl PtxVersion {
            /// Called on every start; the NVRTC path ignores the answer.
            pub fn for_driver(_driver: i32) -> Option<Self> {
                None
            }
        }

        impl core::fmt::Display for PtxVersion {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.write_str("unknown")
            }
        }
    }
}

pub mod shared {
    pub mod lowered_features {
        pub enum GpuTarget {
            Nvptx,
        }

        pub fn restrict_features<T>(_properties: &mut T, _target: GpuTarget) {
            unreachable!("{}", crate::NEVER_SELECTED)
        }
    }
}

#[derive(Clone, Debug)]
pub enum LlvmTarget {
    Nvptx,
}

#[derive(Clone, Debug)]
pub struct PlironCompiler {
    pub target: LlvmTarget,
}

impl PlironCompiler {
    pub fn lang_tag(&self) -> &'static str {
        "llvm"
    }

    pub fn compile(
        &mut self,
        _kernel: KernelDefinition,
        _options: &PlironOptions,
    ) -> Result<PlironArtifact, CompilationError> {
        unreachable!("{NEVER_SELECTED}")
    }
}

#[derive(Default)]
pub struct PlironOptions {
    pub arch: Option<()>,
    pub sm_arch: Option<SmArch>,
    pub ptx_version: Option<nvptx::ptx_version::PtxVersion>,
    pub grid_constants: bool,
}

pub enum PlironArtifact {
    NvptxCode(NvptxModule),
    Other,
}

#[derive(Debug)]
pub struct NvptxModule {
    pub ptx: Vec<c_char>,
    pub ir: String,
    pub shared_memory_size: usize,
    pub io: Vec<BufferIOAttr>,
}
