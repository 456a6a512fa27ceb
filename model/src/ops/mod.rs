//! The operations that the networks are made of. Each exists twice: in [`stock`], written with
//! Burn's own operations, which is its definition and what a GPU runs; and in [`cpu`], as a fused
//! kernel with its own backward pass. Tests hold the two together, gradients included.

pub mod cpu;
mod mask;
pub mod stock;

use burn::nn::{LayerNorm, Linear};
use burn::tensor::{Device, Tensor};

pub use self::mask::DropMask;

pub(crate) const NORM_EPSILON: f64 = 1e-5;

/// Per channel, outside any autodiff graph. The variance is the biased one.
#[derive(Clone, Debug)]
pub struct Statistics {
    pub mean: Tensor<1>,
    pub variance: Tensor<1>,
}

/// What follows a batch norm.
#[derive(Clone, Copy, Debug)]
pub enum Activation {
    Identity,
    /// ReLU, and then dropout if there is a mask.
    Relu(Option<DropMask>),
}

/// Calls the operation of that name for the device that its first argument is on.
macro_rules! on_device {
    ($operation:ident($first:ident $(, $rest:expr)*)) => {
        match $first.device() == Device::flex() {
            true => cpu::$operation($first $(, $rest)*),
            false => stock::$operation($first $(, $rest)*),
        }
    };
}

/// A 3x3 convolution over 8x8 boards, padded with zeros: `[B, 64, C in]` and
/// `[C out, C in, 3, 3]` give `[B, 64, C out]`.
pub fn conv3x3(x: Tensor<3>, weight: Tensor<4>) -> Tensor<3> {
    on_device!(conv3x3(x, weight))
}

/// `activation(norm(x) + skip)` on `[B, 64, C]`, with the `fixed` statistics or else the batch's
/// own. Also gives the statistics used.
pub fn batch_norm(
    x: Tensor<3>,
    gamma: Tensor<1>,
    beta: Tensor<1>,
    fixed: Option<Statistics>,
    skip: Option<Tensor<3>>,
    activation: Activation,
) -> (Tensor<3>, Statistics) {
    on_device!(batch_norm(x, gamma, beta, fixed, skip, activation))
}

pub fn dropout<const D: usize>(x: Tensor<D>, mask: Option<DropMask>) -> Tensor<D> {
    let Some(mask) = mask else { return x };
    on_device!(dropout(x, mask))
}

pub fn linear<const D: usize>(x: Tensor<D>, layer: &Linear) -> Tensor<D> {
    on_device!(linear(x, layer.weight.val(), layer.bias.as_ref().map(|bias| bias.val())))
}

pub fn layer_norm<const D: usize>(x: Tensor<D>, layer: &LayerNorm) -> Tensor<D> {
    let beta = layer.beta.as_ref().expect("playlike's layer norms have a shift");
    on_device!(layer_norm(x, layer.gamma.val(), beta.val()))
}

/// The exact form, with erf. The tanh form moves Maia-2's logits by 6e-4.
pub fn gelu<const D: usize>(x: Tensor<D>) -> Tensor<D> {
    on_device!(gelu(x))
}

/// Multi-head self-attention, from `[B, T, 3 inner]` queries, keys and values to `[B, T, inner]`.
/// `shift`, `[B, inner]` or `[1, inner]`, is added to every query. `mask` drops attention weights.
pub fn attention(qkv: Tensor<3>, shift: Option<Tensor<2>>, heads: usize, mask: Option<DropMask>) -> Tensor<3> {
    on_device!(attention(qkv, shift, heads, mask))
}

/// What a cross-entropy is told about each row of logits.
#[derive(Clone, Debug)]
pub struct Choice {
    pub chosen: usize,
    /// The classes that the softmax runs over; `None` for all of them.
    pub among: Option<Vec<usize>>,
}

/// The mean cross-entropy of `[B, classes]` logits, and the share of rows whose likeliest class
/// was the one chosen. Both are `[1]`.
pub fn cross_entropy(logits: Tensor<2>, choices: &[Choice]) -> (Tensor<1>, Tensor<1>) {
    on_device!(cross_entropy(logits, choices))
}

/// The `[1]` mean binary cross-entropy of `[B, labels]` logits, given each row's true labels.
pub fn binary_cross_entropy(logits: Tensor<2>, ones: &[Vec<usize>]) -> Tensor<1> {
    on_device!(binary_cross_entropy(logits, ones))
}
