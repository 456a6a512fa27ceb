//! A linear layer as three products. Its weight and bias are f32, and so are their gradients.

use burn::tensor::{DType, Tensor};

use super::cublas_lt::Factor::{Plain, Transposed};
use super::cublas_lt::Problem;
use crate::ops::gpu::call::{Call, Input};
use crate::ops::gpu::sums::column_sums;

/// The factors have the type of `x`. Fails, with the reason, if cuBLASLt has no way to work on these sizes.
pub fn linear<const D: usize>(
    x: Tensor<D>,
    weight: Tensor<2>,
    bias: Option<Tensor<1>>,
    result: DType,
) -> Result<Tensor<D>, String> {
    let (mut shape, of_weight @ [inputs, outputs]) = (x.dims(), weight.dims());
    shape[D - 1] = outputs;
    let (has_bias, weight) = (bias.is_some(), Input::from(weight));
    let bias = bias.map_or(weight.clone(), Input::from);
    let (call, [x, weight, bias]) = Call::begin([x.into(), weight, bias]);

    let (factors, rows) = (x.dtype(), x.len() / inputs);
    let (of_x, of_y) = ([rows, inputs], [rows, outputs]);
    let plan = |left, right, result, has_bias| Problem { left, right, factors, result, has_bias }.plan(&x);
    // All three now, since the backward pass would have nothing to fall back on.
    let forward = plan(Plain(of_x), Plain(of_weight), result, has_bias)?;
    let to_input = plan(Plain(of_y), Transposed(of_weight), factors, false)?;
    let to_weight = plan(Transposed(of_x), Plain(of_y), DType::F32, false)?;

    let (weight, bias) = (weight.cast(factors), has_bias.then(|| bias.cast(result)));
    let y = forward.of(&x, &weight, bias.as_ref()).reshaped(shape);
    Ok(call.finish(y, move |dy, [wants_x, wants_weight, wants_bias]| {
        let d_bias = (has_bias && wants_bias).then(|| column_sums(&dy, outputs, 1.0));
        let dy = dy.cast(factors);
        [wants_x.then(|| to_input.of(&dy, &weight, None)), wants_weight.then(|| to_weight.of(&x, &dy, None)), d_bias]
    }))
}
