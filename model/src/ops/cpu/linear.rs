//! A linear layer whose products use every core, and whose bias costs no pass of its own.

use burn::tensor::Tensor;

use super::call::{Buffer, Call, Input};
use super::packed::Packed;
use super::simd::{add_scaled, par_sum, vectorised};

pub fn linear<const D: usize>(x: Tensor<D>, weight: Tensor<2>, bias: Option<Tensor<1>>) -> Tensor<D> {
    let (mut shape, [inputs, outputs]) = (x.dims(), weight.dims());
    shape[D - 1] = outputs;
    let (has_bias, weight) = (bias.is_some(), Input::from(weight));
    let bias = bias.map_or(weight.clone(), Input::from);
    let (call, [x, weight, bias]) = Call::begin([x.into(), weight, bias]);

    let y = Packed::of(&weight, outputs).after(&x, has_bias.then_some(&bias));
    call.finish(Buffer::new(y, shape), move |dy, [wants_x, wants_weight, wants_bias]| {
        let column_sums = || {
            par_sum(dy.len() / outputs, outputs, outputs, |range, sums| {
                vectorised!(for row in dy[range].chunks_exact(outputs) {
                    add_scaled(sums, 1.0, row);
                });
            })
        };
        [
            wants_x.then(|| Packed::of_transposed(&weight, outputs).after(dy, None)),
            wants_weight.then(|| Packed::of(&x, inputs).transposed_times(&Packed::of(dy, outputs))),
            (has_bias && wants_bias).then(column_sums),
        ]
    })
}

/// A linear layer that no longer learns, with its weights packed once for every later product.
pub struct PackedLinear {
    forward: Packed,
    bias: Option<Buffer>,
    /// Shared with the layer. The backward pass is rare, and has enough rows to pay for packing it.
    weight: Buffer,
}

impl PackedLinear {
    pub fn new(weight: Tensor<2>, bias: Option<Tensor<1>>) -> Self {
        let ([_, outputs], weight) = (weight.dims(), Buffer::of(weight));
        Self { forward: Packed::of(&weight, outputs), bias: bias.map(Buffer::of), weight }
    }

    /// Gradients reach `x`, and not the weights.
    pub fn forward<const D: usize>(&self, x: Tensor<D>) -> Tensor<D> {
        let (mut shape, [_, outputs], weight) = (x.dims(), self.forward.shape(), self.weight.clone());
        shape[D - 1] = outputs;
        let (call, [x]) = Call::begin([x.into()]);
        let y = Buffer::new(self.forward.after(&x, self.bias.as_deref()), shape);
        call.finish(y, move |dy, _| [Some(Packed::of_transposed(&weight, outputs).after(dy, None))])
    }
}
