//! A linear layer that no longer learns, and the low-rank update that may learn beside it.

use std::sync::{Arc, OnceLock};

use burn::tensor::{Device, Tensor, TensorData, bf16};
use playlike_nn::ops::cpu::call::{Buffer, Call, Input};
use playlike_nn::ops::cpu::packed::Packed;
use playlike_nn::ops::cpu::simd::par_fill;
use playlike_nn::ops::{Operation, product};
use playlike_nn::{Array, Precision};

use super::int16::Int16Matrix;
use super::{Arithmetic, is_fused};

/// Adds `x × downᵀ × upᵀ`, for `down` of `[R, in]` and `up` of `[out, R]`.
#[derive(Clone)]
pub struct LowRank {
    pub down: Tensor<2>,
    pub up: Tensor<2>,
}

#[allow(clippy::large_enum_variant, reason = "a model has a few hundred, which are never moved")]
pub enum FrozenLinear {
    /// `[in, out]`, in the type that it multiplies in.
    Plain(Tensor<2>, Precision),
    Packed(Arc<PackedWeight>),
}

impl FrozenLinear {
    /// From a weight of `[out, in]`.
    pub fn new(values: Vec<f32>, inputs: usize, arithmetic: Arithmetic, device: &Device) -> Self {
        let outputs = values.len() / inputs;
        if arithmetic != Arithmetic::Bf16 && is_fused(Operation::Linear, device) {
            let forward = Factor::of_transposed(&values, inputs, arithmetic == Arithmetic::Int16);
            return Self::Packed(Arc::new(PackedWeight { forward, backward: OnceLock::new(), inputs, outputs }));
        }
        let (precision, length) = (arithmetic.precision(), values.len());
        let values = Array { shape: vec![outputs, inputs], values }.transposed().values;
        // Narrowed here, so that the device never holds the f32 weight.
        let data = match precision {
            Precision::F32 => TensorData::new(values, [length]),
            Precision::Bf16 => TensorData::new(Vec::from_iter(values.into_iter().map(bf16::from_f32)), [length]),
        };
        Self::Plain(Tensor::<1>::from_data(data, (device, precision.dtype())).reshape([inputs, outputs]), precision)
    }

    /// `[N, in]` to `[N, out]`, both in f32.
    pub fn forward(&self, x: Tensor<2>, update: Option<LowRank>) -> Tensor<2> {
        match self {
            Self::Packed(weight) => weight.clone().forward(x, update),
            Self::Plain(weight, precision) => {
                let (x, times) = (precision.of(x), |x, weight| product(x, weight, *precision));
                let y = times(x.clone(), weight.clone());
                update
                    .into_iter()
                    .fold(y, |y, LowRank { down, up }| y + times(times(x.clone(), down.transpose()), up.transpose()))
            }
        }
    }
}

enum Factor {
    F32(Packed),
    Int16(Int16Matrix),
}

impl Factor {
    fn of_transposed(values: &[f32], depth: usize, is_int16: bool) -> Self {
        match is_int16 {
            true => Self::Int16(Int16Matrix::of_transposed(values, depth)),
            false => Self::F32(Packed::of_transposed(values, depth)),
        }
    }

    fn transposed(&self, columns: usize) -> Self {
        match self {
            Self::F32(packed) => Self::of_transposed(&packed.unpacked(), columns, false),
            Self::Int16(packed) => Self::of_transposed(&packed.unpacked(), columns, true),
        }
    }

    /// `x × self`, which is of `shape`, plus the product of `more`.
    fn after(&self, x: &[f32], more: Option<(&[f32], &Packed)>, [rows, columns]: [usize; 2]) -> Vec<f32> {
        match self {
            Self::F32(weight) => Packed::sum_of_products(&Vec::from_iter([(x, weight)].into_iter().chain(more)), None),
            Self::Int16(weight) => {
                let mut y = more.map_or_else(|| par_fill(rows, columns, |_, _| ()), |(x, by)| by.after(x, None));
                weight.add_product(x, &mut y);
                y
            }
        }
    }
}

pub struct PackedWeight {
    forward: Factor,
    /// Made for the first backward pass, which scoring never takes.
    backward: OnceLock<Factor>,
    inputs: usize,
    outputs: usize,
}

impl PackedWeight {
    fn forward(self: Arc<Self>, x: Tensor<2>, update: Option<LowRank>) -> Tensor<2> {
        let (rows, inputs, outputs) = (x.dims()[0], self.inputs, self.outputs);
        let (of_x, of_y) = ([rows, inputs], [rows, outputs]);
        let Some(LowRank { down, up }) = update else {
            let (call, [x]) = Call::begin([x.into()]);
            let y = Buffer::new(self.forward.after(&x, None, of_y), of_y);
            return call.finish(y, move |dy, _| [Some(self.backward().after(dy, None, of_x))]);
        };
        let rank = down.dims()[0];
        let (call, [x, down, up]) = Call::begin([Input::from(x), down.into(), up.into()]);
        let narrow = Packed::of_transposed(&down, inputs).after(&x, None); // [N, R]
        let y = self.forward.after(&x, Some((&narrow, &Packed::of_transposed(&up, rank))), of_y);
        call.finish(Buffer::new(y, of_y), move |dy, [wants_x, ..]| {
            let d_narrow = Packed::of(&up, rank).after(dy, None);
            [
                wants_x.then(|| self.backward().after(dy, Some((&d_narrow, &Packed::of(&down, inputs))), of_x)),
                Some(Packed::of(&d_narrow, rank).transposed_times(&Packed::of(&x, inputs))),
                Some(Packed::of(dy, outputs).transposed_times(&Packed::of(&narrow, rank))),
            ]
        })
    }

    /// Not by `get_or_init` alone: packing is parallel, and a waiting thread may come here again.
    fn backward(&self) -> &Factor {
        self.backward.get().unwrap_or_else(|| {
            let transposed = self.forward.transposed(self.outputs);
            self.backward.get_or_init(|| transposed)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::testing::{assert_agree, matrix, values};

    #[test]
    fn each_arithmetic_gives_the_product_and_its_gradients() {
        for [rows, inputs, outputs, rank] in [[1, 5, 3, 1], [7, 33, 50, 4], [140, 700, 161, 18], [3, 20, 1301, 2]] {
            let weight = matrix([outputs, inputs], 7).transpose();
            let expected = |[x, down, up]: [Tensor<2>; 3]| {
                x.clone().matmul(weight.clone()) + x.matmul(down.transpose()).matmul(up.transpose())
            };
            for (arithmetic, tolerance) in
                [(Arithmetic::F32, 1e-5), (Arithmetic::Int16, 5e-4), (Arithmetic::Bf16, 5e-2)]
            {
                let layer = FrozenLinear::new(values(inputs * outputs, 7), inputs, arithmetic, &Device::flex());
                let ours = |[x, down, up]: [Tensor<2>; 3]| layer.forward(x, Some(LowRank { down, up }));
                assert_agree([[rows, inputs], [rank, inputs], [outputs, rank]], [&ours, &expected], tolerance);
                assert_agree(
                    [[rows, inputs]],
                    [&|[x]| layer.forward(x, None), &|[x]| x.matmul(weight.clone())],
                    tolerance,
                );
            }
        }
    }
}
