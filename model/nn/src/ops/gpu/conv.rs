//! The 3x3 convolution, around whoever multiplies: cuDNN, or CubeCL's implicit matrix product.

use std::sync::Arc;

use burn::tensor::ops::ConvOptions;
use burn::tensor::{DType, Shape, Tensor};
use burn_cubecl::kernel::conv::{ConvStrategy, conv_data_backward, conv_forward_nhwc, conv_weight_backward};
use burn_cubecl::ops::{permute_nchw_to_nhwc, permute_nhwc_to_nchw};
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use super::array::Array;
use super::call::Call;
use super::grid::{Grid, launch};
use super::products::Products;
use crate::ops::Implementation;

/// Fails, with the reason, if the library has no way to work on these sizes.
pub fn conv3x3(x: Tensor<3>, weight: Tensor<4>, by: Implementation) -> Result<Tensor<3>, String> {
    let ([boards, _, inputs], [outputs, ..]) = (x.dims(), weight.dims());
    let (call, [x, weight]) = Call::begin([x.into(), weight.into()]);
    let x = x.reshaped([boards, 8, 8, inputs]);
    let products: Arc<dyn Products> = match by {
        #[cfg(feature = "cuda")]
        Implementation::Cudnn => crate::ops::cuda::cudnn::Convolution::plan(&x, outputs)?,
        _ => Arc::new(ImplicitGemm),
    };
    let filters = transposed(&weight, [inputs, 9], x.dtype()).reshaped([outputs, 3, 3, inputs]);
    let y = products.forward(&x, &filters).reshaped([boards, 64, outputs]);
    Ok(call.finish(y, move |dy, [wants_x, wants_weight]| {
        let dy = dy.reshaped([boards, 8, 8, outputs]);
        [
            wants_x.then(|| products.to_input(&dy, &x, &filters)),
            wants_weight.then(|| transposed(&products.to_filters(&dy, &x, &filters), [9, inputs], DType::F32)),
        ]
    }))
}

/// Each of the `[rows, columns]` matrices in `x`, transposed and converted in one pass.
fn transposed(x: &Array, [rows, columns]: [usize; 2], result: DType) -> Array {
    let y = x.empty([x.len()], result);
    launch!(
        transpose_each,
        Grid::flat(x, x.len()),
        x.arg(),
        y.arg(),
        x.len(),
        rows,
        columns,
        [x.element(), y.element()]
    );
    y
}

#[cube(launch)]
fn transpose_each<T: Float, R: Float>(
    x: &[T],
    y: &mut [R],
    units: usize,
    rows: usize,
    columns: usize,
    #[define(T, R)] _elements: [ElemType; 2],
) {
    if ABSOLUTE_POS < units {
        let within = ABSOLUTE_POS % (rows * columns);
        y[ABSOLUTE_POS] = R::cast_from(x[ABSOLUTE_POS - within + within % rows * columns + within / rows]);
    }
}

struct ImplicitGemm;

impl ImplicitGemm {
    /// On tensor cores, or directly if the device or the sizes rule those out.
    fn run<E: std::fmt::Debug>(product: impl Fn(ConvOptions<2>, ConvStrategy) -> Result<CubeTensor, E>) -> CubeTensor {
        let by = |strategy| product(ConvOptions::new([1, 1], [1, 1], [1, 1], 1), strategy);
        by(ConvStrategy::ImplicitGemm).or_else(|_| by(ConvStrategy::Direct)).expect("the direct way takes any sizes")
    }

    /// The gradients' functions take channels first, as views.
    fn view(array: &Array) -> CubeTensor {
        permute_nhwc_to_nchw(array.0.clone())
    }

    fn shape_of_view(array: &Array) -> Shape {
        Self::view(array).meta.shape().clone()
    }
}

impl Products for ImplicitGemm {
    fn forward(&self, x: &Array, filters: &Array) -> Array {
        Array::dense(Self::run(|options, by| conv_forward_nhwc(x.0.clone(), filters.0.clone(), None, options, by)))
    }

    fn to_input(&self, dy: &Array, x: &Array, filters: &Array) -> Array {
        let product =
            |options, by| conv_data_backward(Self::view(dy), Self::view(filters), Self::shape_of_view(x), options, by);
        Array::dense(permute_nchw_to_nhwc(Self::run(product)))
    }

    fn to_filters(&self, dy: &Array, x: &Array, filters: &Array) -> Array {
        let product = |options, by| {
            conv_weight_backward(Self::view(x), Self::view(dy), Self::shape_of_view(filters), options, by)
        };
        Array::dense(permute_nchw_to_nhwc(Self::run(product)))
    }
}
