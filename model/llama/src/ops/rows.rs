//! The operations on each token's row alone: the norm, and the feed-forward layer's gate.

use burn::tensor::activation::silu;
use burn::tensor::{Device, Tensor};
use playlike_nn::ops::Operation;
use playlike_nn::ops::cpu::call::{Buffer, Call};
use playlike_nn::ops::cpu::simd::{dot, exp_of_negative, par_fill, vectorised};
use playlike_nn::tensors::floats;

use super::is_fused;

pub struct RmsNorm {
    /// `[1, D]`.
    gamma: Tensor<2>,
    epsilon: f64,
}

impl RmsNorm {
    pub fn new(gamma: Vec<f32>, epsilon: f64, device: &Device) -> Self {
        let width = gamma.len();
        Self { gamma: floats(gamma, [1, width], device), epsilon }
    }

    pub fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        if is_fused(Operation::LayerNorm, &x.device()) { self.fused(x) } else { self.stock(x) }
    }

    fn stock(&self, x: Tensor<2>) -> Tensor<2> {
        x.clone() / (x.square().mean_dim(1) + self.epsilon).sqrt() * self.gamma.clone()
    }

    fn fused(&self, x: Tensor<2>) -> Tensor<2> {
        let (shape @ [rows, width], epsilon) = (x.dims(), self.epsilon as f32);
        let ((call, [x]), gamma) = (Call::begin([x.into()]), Buffer::of(self.gamma.clone()));
        let y = par_fill(rows, width, |y, range| {
            let gamma = &gamma[..];
            vectorised!(for (y, x) in y.chunks_exact_mut(width).zip(x[range].chunks_exact(width)) {
                let scale = inverse_rms(x, epsilon);
                y.iter_mut().zip(x).zip(gamma).for_each(|((y, x), gamma)| *y = x * scale * gamma);
            });
        });
        call.finish(Buffer::new(y, shape), move |dy, _| {
            [Some(par_fill(rows, width, |dx, range| {
                let (gamma, given) =
                    (&gamma[..], x[range.clone()].chunks_exact(width).zip(dy[range].chunks_exact(width)));
                vectorised!(for (dx, (x, dy)) in dx.chunks_exact_mut(width).zip(given) {
                    let scale = inverse_rms(x, epsilon);
                    dx.iter_mut().zip(dy).zip(gamma).for_each(|((dx, dy), gamma)| *dx = dy * gamma * scale);
                    let along = dot(dx, x) * scale * scale / width as f32;
                    dx.iter_mut().zip(x).for_each(|(dx, x)| *dx -= along * x);
                });
            }))]
        })
    }
}

#[inline(always)]
fn inverse_rms(x: &[f32], epsilon: f32) -> f32 {
    (dot(x, x) / x.len() as f32 + epsilon).sqrt().recip()
}

/// `silu(gate) × up`, from `[N, 2 F]` with the gate first to `[N, F]`.
pub fn swiglu(x: Tensor<2>) -> Tensor<2> {
    if is_fused(Operation::Gelu, &x.device()) { fused_swiglu(x) } else { stock_swiglu(x) }
}

fn stock_swiglu(x: Tensor<2>) -> Tensor<2> {
    let width = x.dims()[1] / 2;
    silu(x.clone().narrow(1, 0, width)) * x.narrow(1, width, width)
}

fn fused_swiglu(x: Tensor<2>) -> Tensor<2> {
    let (rows, width) = (x.dims()[0], x.dims()[1] / 2);
    let (call, [x]) = Call::begin([x.into()]);
    let y = par_fill(rows, width, |y, range| {
        vectorised!(for (y, x) in y.chunks_exact_mut(width).zip(x[2 * range.start..].chunks_exact(2 * width)) {
            for ((y, &gate), up) in y.iter_mut().zip(x).zip(&x[width..]) {
                *y = gate * sigmoid(gate) * up;
            }
        });
    });
    call.finish(Buffer::new(y, [rows, width]), move |dy, _| {
        [Some(par_fill(rows, 2 * width, |dx, range| {
            let given = dy[range.start / 2..].chunks_exact(width).zip(x[range].chunks_exact(2 * width));
            vectorised!(for (dx, (dy, x)) in dx.chunks_exact_mut(2 * width).zip(given) {
                let (d_gate, d_up) = dx.split_at_mut(width);
                for (((d_gate, d_up), dy), (&gate, up)) in
                    d_gate.iter_mut().zip(d_up).zip(dy).zip(x.iter().zip(&x[width..]))
                {
                    let open = sigmoid(gate);
                    *d_gate = dy * up * open * (1.0 + gate * (1.0 - open));
                    *d_up = dy * gate * open;
                }
            });
        }))]
    })
}

#[inline(always)]
fn sigmoid(x: f32) -> f32 {
    let small = exp_of_negative(-x.abs());
    (if x < 0.0 { small } else { 1.0 }) / (1.0 + small)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::testing::{assert_agree, values};

    #[test]
    fn the_fused_forms_agree_with_the_stock_ones() {
        for shape @ [_, width] in [[1, 2], [5, 38], [400, 130]] {
            let norm = RmsNorm::new(values(width, 5), 1e-2, &Device::flex());
            assert_agree([shape], [&|[x]| norm.fused(x), &|[x]| norm.stock(x)], 1e-5);
            assert_agree([shape], [&|[x]| fused_swiglu(x * 8.0), &|[x]| stock_swiglu(x * 8.0)], 1e-5);
        }
    }
}
