//! The operations that the networks are made of. Each exists twice: in [`stock`], written with
//! Burn's own operations, which is its definition and what a GPU runs; and in [`cpu`], as a fused
//! kernel with its own backward pass. Tests hold the two together, gradients included.

pub mod cpu;
mod mask;
pub mod stock;

use burn::nn::{LayerNorm, Linear};
use burn::tensor::{DType, Device, Int, Tensor};

pub use self::mask::DropMask;
use crate::Pass;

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

/// Whether the fused kernels can take this tensor.
pub(crate) fn is_fused<const D: usize>(tensor: &Tensor<D>) -> bool {
    tensor.device() == Device::flex() && tensor.dtype() == DType::F32
}

/// Calls the operation of that name for the device and type of its first argument.
macro_rules! on_device {
    ($operation:ident($first:ident $(, $rest:expr)*)) => {
        match is_fused(&$first) {
            true => cpu::$operation($first $(, $rest)*),
            false => stock::$operation($first $(, $rest)*),
        }
    };
}

/// Runs a chain of operations from one of the CPU's worker threads. From any other thread, each
/// operation would put the caller to sleep and wake it again. A GPU's queue belongs to the caller.
pub fn chain<T: Send>(device: &Device, operations: impl FnOnce() -> T + Send) -> T {
    if *device == Device::flex() { rayon::scope(|_| operations()) } else { operations() }
}

/// A 3x3 convolution over 8x8 boards, padded with zeros: `[B, 64, C in]` and
/// `[C out, C in, 3, 3]` give `[B, 64, C out]`. The result stays in the pass's precision, since the
/// tower's activations are most of a step's memory.
pub fn conv3x3(x: Tensor<3>, weight: Tensor<4>, pass: &Pass) -> Tensor<3> {
    let x = pass.precision.of(x);
    on_device!(conv3x3(x, pass.precision.of(weight)))
}

/// `activation(norm(x) + skip)` on `[B, 64, C]`, with the `fixed` statistics or else the batch's
/// own. Also gives the statistics used. The arithmetic is f32, and the result has the type of `x`.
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

/// The product is in the pass's precision, and the result f32.
pub fn linear<const D: usize>(x: Tensor<D>, layer: &Linear, pass: &Pass) -> Tensor<D> {
    let (weight, bias) = (layer.weight.val(), layer.bias.as_ref().map(|bias| bias.val()));
    if let Some(prepared) = &pass.prepared {
        return prepared.linear_layers.get(layer.weight.id, || cpu::PackedLinear::new(weight, bias)).forward(x);
    }
    let x = pass.precision.of(x);
    on_device!(linear(x, pass.precision.of(weight), bias))
}

/// The `[B, N, E]` rows of a `[rows, E]` table at `[B, N]` indices.
pub fn lookup(table: Tensor<2>, indices: Tensor<2, Int>) -> Tensor<3> {
    if is_fused(&table) { burn::tensor::module::embedding(table, indices) } else { stock::lookup(table, indices) }
}

/// From `[B, 64, C]`, the `[B, L, C]` rows at each board's L `squares`.
pub fn pick(x: Tensor<3>, squares: &[u8]) -> Tensor<3> {
    on_device!(pick(x, squares))
}

/// `[B, 64, C]` to `[B, C]`, outside any autodiff graph.
pub fn mean_of_squares(x: Tensor<3>) -> Tensor<2> {
    on_device!(mean_of_squares(x))
}

/// `relu(sigmoid(scale) x + shift + skip)` on `[B, 64, C]`, outside any autodiff graph. `gates` is
/// `[B, 2C]`: each channel's scale, and then each one's shift.
pub fn excite(x: Tensor<3>, gates: Tensor<2>, skip: Tensor<3>) -> Tensor<3> {
    on_device!(excite(x, gates, skip))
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
/// `shift`, `[B, inner]` or `[1, inner]`, is added to every query. The result is f32.
pub fn attention(qkv: Tensor<3>, shift: Option<Tensor<2>>, heads: usize, pass: &Pass) -> Tensor<3> {
    let qkv = pass.precision.of(qkv);
    on_device!(attention(qkv, shift, heads, pass.transformer_mask()))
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

/// Each row's own cross-entropy, `[B]`.
pub fn surprisals(logits: Tensor<2>, choices: &[Choice]) -> Tensor<1> {
    on_device!(surprisals(logits, choices))
}

/// `[1]`, outside any autodiff graph.
pub fn sum_of_squares(x: Tensor<1>) -> Tensor<1> {
    on_device!(sum_of_squares(x))
}

/// Adam's running means of a flat parameter's gradient, and of its square.
#[derive(Clone, Debug)]
pub struct Moments {
    pub first: Tensor<1>,
    pub second: Tensor<1>,
}

/// The constants of one step of AdamW, with PyTorch's betas and epsilon.
#[derive(Clone, Copy, Debug)]
pub struct AdamStep {
    decay: f32,
    rate: f32,
    epsilon: f32,
}

impl AdamStep {
    const BETAS: [f64; 2] = [0.9, 0.999];

    /// Steps are numbered from 1. The moments' bias is corrected in the rate and in epsilon.
    pub fn new(number: u64, learning_rate: f64, weight_decay: f64) -> Self {
        let [first, second] = Self::BETAS.map(|beta| 1.0 - beta.powf(number as f64));
        Self {
            decay: (1.0 - learning_rate * weight_decay) as f32,
            rate: (learning_rate * second.sqrt() / first) as f32,
            epsilon: (1e-8 * second.sqrt()) as f32,
        }
    }
}

/// The flat parameter and its moments after one step.
pub fn adamw(parameter: Tensor<1>, gradient: Tensor<1>, moments: Moments, step: AdamStep) -> (Tensor<1>, Moments) {
    on_device!(adamw(parameter, gradient, moments, step))
}
