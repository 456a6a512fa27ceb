//! A linear layer whose products use every core, and whose bias costs no pass of its own.

use std::sync::{Arc, OnceLock};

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

/// The weight of a linear layer that no longer learns, packed once for every later product.
pub struct PackedLinear {
    forward: Packed,
    /// Made for the first backward pass, which prediction never takes.
    backward: OnceLock<Packed>,
}

impl PackedLinear {
    pub fn new(weight: Tensor<2>) -> Self {
        let [_, outputs] = weight.dims();
        Self { forward: Packed::of(&Buffer::of(weight), outputs), backward: OnceLock::new() }
    }

    /// The weight as it was given.
    pub fn weight(&self) -> Tensor<2> {
        Buffer::new(self.forward.unpacked(), self.forward.shape()).into_tensor()
    }

    /// Gradients reach `x`, and not the weights.
    pub fn forward<const D: usize>(self: &Arc<Self>, x: Tensor<D>, bias: Option<Tensor<1>>) -> Tensor<D> {
        let (mut shape, layer) = (x.dims(), self.clone());
        shape[D - 1] = self.forward.shape()[1];
        let (call, [x]) = Call::begin([x.into()]);
        let y = Buffer::new(self.forward.after(&x, bias.map(Buffer::of).as_deref()), shape);
        call.finish(y, move |dy, _| [Some(layer.transposed().after(dy, None))])
    }

    /// Not by `get_or_init` alone: packing is parallel, and a waiting thread may come here again.
    fn transposed(&self) -> &Packed {
        self.backward.get().unwrap_or_else(|| {
            let packed = Packed::of_transposed(&self.forward.unpacked(), self.forward.shape()[1]);
            self.backward.get_or_init(|| packed)
        })
    }
}
