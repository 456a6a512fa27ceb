//! Matrix products by cuBLASLt, with the algorithm that its heuristics name.
//!
//! It counts column-major, where a row-major matrix reads as its transpose. So `left × right` is asked for
//! as `rightᵀ × leftᵀ`, and nothing has to move.

use std::sync::Arc;

use burn::tensor::DType;
use burn_cubecl::CubeDevice;
use cudarc::cublaslt::result::{self, CublasError};
use cudarc::cublaslt::sys::{
    self, cublasComputeType_t as Compute, cublasLtMatmulDescAttributes_t as Attribute,
    cublasLtMatmulPreferenceAttributes_t as Preference, cudaDataType,
};

use super::stream::{Address, enqueue, in_context, workspace};
use super::{Kept, Raw, missing, reason};
use crate::ops::Operation;
use crate::ops::gpu::array::Array;

/// What NVIDIA recommends for Hopper.
const LARGEST_WORKSPACE: u64 = 32 << 20;
/// Promised of every address. The fastest kernels need no more.
const ALIGNMENT: u32 = 16;

/// As `13.1.0`, or why cuBLASLt cannot be used.
pub fn version() -> Result<String, String> {
    // SAFETY: the first only tries to load the library, and the second takes nothing.
    match unsafe { sys::is_culib_present().then(|| sys::cublasLtGetVersion()) } {
        Some(version) => Ok(format!("{}.{}.{}", version / 10_000, version / 100 % 100, version % 100)),
        None => Err(missing("cuBLASLt", "libcublasLt.so.13")),
    }
}

/// A row-major factor's rows and columns as stored.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Factor {
    Plain([usize; 2]),
    Transposed([usize; 2]),
}

impl Factor {
    fn stored(self) -> [usize; 2] {
        let (Self::Plain(shape) | Self::Transposed(shape)) = self;
        shape
    }

    fn shape(self) -> [usize; 2] {
        match self {
            Self::Plain(shape) => shape,
            Self::Transposed([rows, columns]) => [columns, rows],
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Problem {
    pub left: Factor,
    pub right: Factor,
    /// Sums are f32 whatever this is. Factors of f32 are multiplied as TF32.
    pub factors: DType,
    pub result: DType,
    /// Whether a row of the result's type is added to each of its rows.
    pub has_bias: bool,
}

pub struct Product {
    problem: Problem,
    plan: Raw<Plan>,
}

struct Plan {
    handle: sys::cublasLtHandle_t,
    description: sys::cublasLtMatmulDesc_t,
    /// Of the right factor, the left one and the result.
    layouts: [sys::cublasLtMatrixLayout_t; 3],
    heuristic: sys::cublasLtMatmulHeuristicResult_t,
}

impl Problem {
    fn shape(self) -> [usize; 2] {
        [self.left.shape()[0], self.right.shape()[1]]
    }

    /// On the device of `near`.
    pub fn plan(self, near: &Array) -> Result<Arc<Product>, String> {
        static HANDLES: Kept<CubeDevice, Raw<sys::cublasLtHandle_t>> = Kept::new();
        static PRODUCTS: Kept<(CubeDevice, Problem), Product> = Kept::new();
        let device = &near.0.device;
        PRODUCTS.get((device.clone(), self), || {
            in_context(&[near], |_, at| {
                let handle = HANDLES
                    .get(device.clone(), || result::create_handle().map(Raw).map_err(reason("cublasLtCreate")))?;
                let plan = Plan::new(handle.0, self, at[0]).map_err(reason("planning a product"))?;
                Ok(Product { problem: self, plan: Raw(plan) })
            })
        })
    }
}

fn layout([rows, columns]: [usize; 2], dtype: DType) -> Result<sys::cublasLtMatrixLayout_t, CublasError> {
    let data = if dtype == DType::BF16 { cudaDataType::CUDA_R_16BF } else { cudaDataType::CUDA_R_32F };
    result::create_matrix_layout(data, columns as u64, rows as u64, columns as i64)
}

/// # Safety
/// `T` must be the attribute's type.
unsafe fn set<T>(description: sys::cublasLtMatmulDesc_t, attribute: Attribute, value: T) -> Result<(), CublasError> {
    // SAFETY: the value is read before this returns.
    unsafe { result::set_matmul_desc_attribute(description, attribute, (&raw const value).cast(), size_of::<T>()) }
}

/// # Safety
/// As for [`set`].
unsafe fn prefer<T>(
    preference: sys::cublasLtMatmulPreference_t,
    what: Preference,
    value: T,
) -> Result<(), CublasError> {
    // SAFETY: the value is read before this returns.
    unsafe { result::set_matmul_pref_attribute(preference, what, (&raw const value).cast(), size_of::<T>()) }
}

impl Plan {
    /// The heuristics look at the bias's alignment, for which `any_array` stands in.
    fn new(handle: sys::cublasLtHandle_t, problem: Problem, any_array: Address) -> Result<Self, CublasError> {
        let Problem { left, right, factors, .. } = problem;
        let layouts @ [a, b, d] = [
            layout(right.stored(), factors)?,
            layout(left.stored(), factors)?,
            layout(problem.shape(), problem.result)?,
        ];
        let compute =
            if factors == DType::BF16 { Compute::CUBLAS_COMPUTE_32F } else { Compute::CUBLAS_COMPUTE_32F_FAST_TF32 };
        let description = result::create_matmul_desc(compute, cudaDataType::CUDA_R_32F)?;
        let preference = result::create_matmul_pref()?;
        // `cublasOperation_t`: 0 is plain, and 1 transposed.
        let operation = |factor| i32::from(matches!(factor, Factor::Transposed(_)));
        // SAFETY: the descriptors are new, and each value has the type that cublasLt.h gives for its attribute.
        unsafe {
            set(description, Attribute::CUBLASLT_MATMUL_DESC_TRANSA, operation(right))?;
            set(description, Attribute::CUBLASLT_MATMUL_DESC_TRANSB, operation(left))?;
            if problem.has_bias {
                set(
                    description,
                    Attribute::CUBLASLT_MATMUL_DESC_EPILOGUE,
                    sys::cublasLtEpilogue_t::CUBLASLT_EPILOGUE_BIAS,
                )?;
                set(description, Attribute::CUBLASLT_MATMUL_DESC_BIAS_POINTER, any_array)?;
            }
            prefer(preference, Preference::CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, LARGEST_WORKSPACE)?;
            // A product that is split along its depth must not add its parts up in bf16.
            let in_f32 = sys::cublasLtReductionScheme_t::CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
            prefer(preference, Preference::CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, in_f32 as u32)?;
            for matrix in [
                Preference::CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES,
                Preference::CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
                Preference::CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES,
                Preference::CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES,
            ] {
                prefer(preference, matrix, ALIGNMENT)?;
            }
            let heuristic = result::get_matmul_algo_heuristic(handle, description, a, b, d, d, preference);
            result::destroy_matmul_pref(preference)?;
            Ok(Self { handle, description, layouts, heuristic: heuristic? })
        }
    }
}

impl Product {
    pub fn of(&self, left: &Array, right: &Array, bias: Option<&Array>) -> Array {
        let Problem { factors, result: stored, has_bias, .. } = self.problem;
        let fits = |array: &Array, factor: Factor| {
            array.dtype() == factors && array.len() == factor.stored().iter().product::<usize>()
        };
        assert!(fits(left, self.problem.left) && fits(right, self.problem.right) && bias.is_some() == has_bias);
        let (output, scratch) =
            (left.empty(self.problem.shape(), stored), workspace(left, self.plan.0.heuristic.workspaceSize));
        let arrays = Vec::from_iter([right, left, &output, &scratch].into_iter().chain(bias));
        enqueue(Operation::Linear, "cublasLtMatmul", &arrays, |stream, at| {
            let Self { plan: Raw(Plan { handle, description, layouts: [a, b, d], heuristic }), .. } = *self;
            let (one, zero) = (1.0_f32, 0.0_f32);
            let (one, zero, algorithm) = ((&raw const one).cast(), (&raw const zero).cast(), &raw const heuristic.algo);
            // SAFETY: the arrays are dense, and have the sizes and the types that the plan was made for.
            unsafe {
                if let Some(&bias) = at.get(4) {
                    set(description, Attribute::CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias)
                        .map_err(reason("setting the bias"))?;
                }
                let (bytes, stream) = (heuristic.workspaceSize, stream.handle.cast());
                result::matmul(
                    handle,
                    description,
                    one,
                    zero,
                    at[0],
                    a,
                    at[1],
                    b,
                    at[2],
                    d,
                    at[2],
                    d,
                    algorithm,
                    at[3],
                    bytes,
                    stream,
                )
            }
            .map_err(reason("cuBLASLt"))
        });
        output
    }
}
