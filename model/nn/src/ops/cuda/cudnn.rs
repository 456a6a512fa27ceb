//! The 3x3 convolution's three products, by cuDNN.
//!
//! Algorithms come from its heuristics, so nothing is timed. Only deterministic ones are taken, which lets an
//! interrupted run go on exactly.

use std::sync::Arc;

use burn::tensor::DType;
use burn_cubecl::CubeDevice;
use cudarc::cudnn::result::{self, CudnnError};
use cudarc::cudnn::sys::{self, cudnnDataType_t, cudnnMathType_t, cudnnTensorFormat_t};

use super::stream::{Address, Stream, enqueue, in_context, workspace};
use super::{Kept, Raw, missing, reason};
use crate::ops::Operation;
use crate::ops::gpu::array::Array;
use crate::ops::gpu::products::Products;

const OLDEST_VERSION: usize = 90_000;
const LARGEST_WORKSPACE: usize = 1 << 30;
/// More than any of the three products has.
const MOST_ALGORITHMS: usize = 32;

/// As `9.19.0`, or why cuDNN cannot be used.
pub fn version() -> Result<String, String> {
    // SAFETY: this only tries to load the library.
    if !unsafe { sys::is_culib_present() } {
        return Err(missing("cuDNN", "libcudnn.so.9"));
    }
    match result::get_version() {
        ..OLDEST_VERSION => Err("cuDNN is older than version 9; install that".into()),
        version => Ok(format!("{}.{}.{}", version / 10_000, version / 100 % 100, version % 100)),
    }
}

pub struct Convolution(Raw<Plan>);

struct Plan {
    handle: sys::cudnnHandle_t,
    x: sys::cudnnTensorDescriptor_t,
    y: sys::cudnnTensorDescriptor_t,
    filters: sys::cudnnFilterDescriptor_t,
    forward: Algorithm<sys::cudnnConvolutionFwdAlgo_t>,
    to_input: Algorithm<sys::cudnnConvolutionBwdDataAlgo_t>,
    to_filters: Algorithm<sys::cudnnConvolutionBwdFilterAlgo_t>,
    outputs: usize,
}

struct Algorithm<A> {
    /// Its own, since that holds the kind of arithmetic that goes with the algorithm.
    convolution: sys::cudnnConvolutionDescriptor_t,
    number: A,
    workspace: usize,
}

/// The best [`Algorithm`] that `$rank` offers. It and `$measure` take the descriptors in the order given.
macro_rules! best_algorithm {
    ($rank:ident, $measure:ident, $handle:expr, [$first:expr, $second:expr, $result:expr]) => {{
        let (convolution, mut count) = (convolution().map_err(reason("describing a convolution"))?, 0);
        let mut ranked = Vec::with_capacity(MOST_ALGORITHMS);
        let (most, room) = (MOST_ALGORITHMS as i32, ranked.as_mut_ptr());
        // SAFETY: the descriptors are set, and cuDNN fills in the first `count` of the entries that there is room for.
        unsafe {
            result::$rank($handle, $first, $second, convolution, $result, most, &raw mut count, room)
                .map_err(reason(stringify!($rank)))?;
            ranked.set_len(count as usize);
        }
        let usable = ranked.into_iter().filter(|each| {
            each.status == sys::cudnnStatus_t::CUDNN_STATUS_SUCCESS
                && each.determinism == sys::cudnnDeterminism_t::CUDNN_DETERMINISTIC
        });
        let mut measured = usable.filter_map(|each| {
            // SAFETY: as above.
            let workspace = unsafe {
                result::set_convolution_math_type(convolution, each.mathType).ok()?;
                result::$measure($handle, $first, $second, convolution, $result, each.algo).ok()?
            };
            (workspace <= LARGEST_WORKSPACE).then_some(Algorithm { convolution, number: each.algo, workspace })
        });
        measured.next().ok_or(concat!(stringify!($rank), " has no deterministic algorithm for these sizes"))?
    }};
}

/// Accumulates in f32. Tensor cores are allowed, so f32 inputs may be multiplied as TF32.
fn convolution() -> Result<sys::cudnnConvolutionDescriptor_t, CudnnError> {
    let (convolution, mode) =
        (result::create_convolution_descriptor()?, sys::cudnnConvolutionMode_t::CUDNN_CROSS_CORRELATION);
    // SAFETY: the descriptor is new. Padding, stride and dilation are all one.
    unsafe {
        result::set_convolution2d_descriptor(convolution, 1, 1, 1, 1, 1, 1, mode, cudnnDataType_t::CUDNN_DATA_FLOAT)?;
        result::set_convolution_math_type(convolution, cudnnMathType_t::CUDNN_TENSOR_OP_MATH)?;
    }
    Ok(convolution)
}

fn handle(device: &CubeDevice, stream: &Stream) -> Result<sys::cudnnHandle_t, String> {
    static HANDLES: Kept<CubeDevice, Raw<sys::cudnnHandle_t>> = Kept::new();
    let new = || {
        let handle = result::create_handle().map_err(reason("cudnnCreate"))?;
        // SAFETY: both are of the current context, and neither is ever destroyed.
        unsafe { result::set_stream(handle, stream.handle.cast()) }.map_err(reason("cudnnSetStream"))?;
        Ok(Raw(handle))
    };
    Ok(HANDLES.get(device.clone(), new)?.0)
}

impl Plan {
    fn new(handle: sys::cudnnHandle_t, sizes: [usize; 3], dtype: DType) -> Result<Self, String> {
        let ([boards, inputs, outputs], layout) =
            (sizes.map(|size| size as i32), cudnnTensorFormat_t::CUDNN_TENSOR_NHWC);
        let data =
            if dtype == DType::BF16 { cudnnDataType_t::CUDNN_DATA_BFLOAT16 } else { cudnnDataType_t::CUDNN_DATA_FLOAT };
        let describe = || {
            let (x, y) = (result::create_tensor_descriptor()?, result::create_tensor_descriptor()?);
            let filters = result::create_filter_descriptor()?;
            // SAFETY: the descriptors are new. Sizes are given as NCHW, whatever the layout.
            unsafe {
                result::set_tensor4d_descriptor(x, layout, data, [boards, inputs, 8, 8])?;
                result::set_tensor4d_descriptor(y, layout, data, [boards, outputs, 8, 8])?;
                result::set_filter4d_descriptor(filters, data, layout, [outputs, inputs, 3, 3])?;
            }
            Ok((x, y, filters))
        };
        let (x, y, filters) = describe().map_err(reason::<CudnnError>("describing a tensor"))?;
        Ok(Self {
            forward: best_algorithm!(
                get_convolution_forward_algorithm,
                get_convolution_forward_workspace_size,
                handle,
                [x, filters, y]
            ),
            to_input: best_algorithm!(
                get_convolution_backward_data_algorithm,
                get_convolution_backward_data_workspace_size,
                handle,
                [filters, y, x]
            ),
            to_filters: best_algorithm!(
                get_convolution_backward_filter_algorithm,
                get_convolution_backward_filter_workspace_size,
                handle,
                [x, y, filters]
            ),
            handle,
            x,
            y,
            filters,
            outputs: sizes[2],
        })
    }
}

impl Convolution {
    /// For `x`, which is `[B, 8, 8, C in]`.
    pub fn plan(x: &Array, outputs: usize) -> Result<Arc<Self>, String> {
        static PLANS: Kept<(CubeDevice, [usize; 3], DType), Convolution> = Kept::new();
        let (device, sizes, dtype) = (&x.0.device, [x.shape()[0], x.shape()[3], outputs], x.dtype());
        PLANS.get((device.clone(), sizes, dtype), || {
            in_context(&[x], |stream, _| Ok(Self(Raw(Plan::new(handle(device, stream)?, sizes, dtype)?))))
        })
    }
}

/// Fills `$output` by `$function`, from two inputs. Each array is paired with its descriptor in the plan.
macro_rules! product {
    ($self:ident.$algorithm:ident, $function:ident, $a:ident: $of_a:ident, $b:ident: $of_b:ident => $output:ident: $of_output:ident) => {{
        let scratch = workspace($a, $self.0.0.$algorithm.workspace);
        enqueue(Operation::Convolution, stringify!($function), &[$a, $b, &$output, &scratch], |_, at: &[Address]| {
            let (Self(Raw(plan)), one, zero) = ($self, 1.0_f32, 0.0_f32);
            let Algorithm { convolution, number, workspace } = plan.$algorithm;
            let (one, zero) = ((&raw const one).cast(), (&raw const zero).cast());
            // SAFETY: the arrays are dense, and have the sizes and the type that the plan was made for.
            unsafe {
                result::$function(
                    plan.handle,
                    one,
                    plan.$of_a,
                    at[0],
                    plan.$of_b,
                    at[1],
                    convolution,
                    number,
                    at[3],
                    workspace,
                    zero,
                    plan.$of_output,
                    at[2],
                )
            }
            .map_err(reason("cuDNN"))
        });
        $output
    }};
}

impl Products for Convolution {
    fn forward(&self, x: &Array, filters: &Array) -> Array {
        let y = x.empty([x.shape()[0], 8, 8, self.0.0.outputs], x.dtype());
        product!(self.forward, convolution_forward, x: x, filters: filters => y: y)
    }

    fn to_input(&self, dy: &Array, x: &Array, filters: &Array) -> Array {
        let dx = x.empty_like();
        product!(self.to_input, convolution_backward_data, filters: filters, dy: y => dx: x)
    }

    fn to_filters(&self, dy: &Array, x: &Array, filters: &Array) -> Array {
        let d_filters = filters.empty_like();
        product!(self.to_filters, convolution_backward_filter, x: x, dy: y => d_filters: filters)
    }
}
