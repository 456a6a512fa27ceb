//! The operations that the networks are made of.
//!
//! Each is defined in [`stock`], with Burn's own operations. [`cpu`] and `gpu` have it as a fused kernel
//! with its own backward pass, and `cuda` hands the large products to NVIDIA's libraries. Tests hold them
//! together, gradients included, and a GPU repeats that comparison before it relies on one.

#[cfg(feature = "gpu")]
mod check;
pub mod cpu;
#[cfg(feature = "cuda")]
pub mod cuda;
#[cfg(any(test, feature = "gpu"))]
mod difference;
#[cfg(feature = "gpu")]
pub mod gpu;
pub(crate) mod mask;
pub(crate) mod operation;
mod profile;
mod selection;
pub mod stock;

use burn::nn::{LayerNorm, Linear};
use burn::tensor::{DType, Device, Int, Tensor};

pub use self::mask::DropMask;
pub use self::operation::{Implementation, Operation, disabled};
pub use self::profile::{KernelTime, profile};
pub use self::selection::Selection;
use crate::precision::cast;
use crate::{ForwardContext, Precision};

pub const NORM_EPSILON: f64 = 1e-5;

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

/// Who does one call of an operation.
enum Route {
    Stock,
    Cpu,
    #[cfg(feature = "gpu")]
    Gpu(Implementation),
}

impl Route {
    /// For work in `dtype`, whose largest input is `x`.
    fn of<const D: usize>(operation: Operation, x: &Tensor<D>, dtype: DType) -> Self {
        let device = x.device();
        match operation.choose(&device, dtype).0 {
            Implementation::Fused if device == Device::flex() => Self::Cpu,
            Implementation::Stock => Self::Stock,
            #[cfg(feature = "gpu")]
            implementation if x.shape().num_elements() <= gpu::MOST_ELEMENTS => Self::Gpu(implementation),
            _ => Self::Stock,
        }
    }
}

/// Calls the function of that name for the device and type of its first argument, or of the tensor after `by`.
macro_rules! routed {
    ($operation:ident, $function:ident($first:ident $(, $rest:expr)*)) => {
        routed!($operation by $first, $function($first $(, $rest)*))
    };
    ($operation:ident by $tensor:expr, $function:ident($($argument:expr),*)) => {
        match Route::of(Operation::$operation, &$tensor, $tensor.dtype()) {
            Route::Stock => stock::$function($($argument),*),
            Route::Cpu => cpu::$function($($argument),*),
            #[cfg(feature = "gpu")]
            Route::Gpu(_) => gpu::$function($($argument),*),
        }
    };
}

/// Runs a chain of operations from one of the CPU's worker threads. From any other thread, each
/// operation would put the caller to sleep and wake it again. A GPU's queue belongs to the caller.
pub fn chain<T: Send>(device: &Device, operations: impl FnOnce() -> T + Send) -> T {
    playlike_core::interrupt::point();
    if *device == Device::flex() { rayon::scope(|_| operations()) } else { operations() }
}

/// A 3x3 convolution over 8x8 boards, padded with zeros: `[B, 64, C in]` and
/// `[C out, C in, 3, 3]` give `[B, 64, C out]`. The result stays in the context's precision, since the
/// tower's activations are most of a step's memory.
pub fn conv3x3(x: Tensor<3>, weight: Tensor<4>, ctx: &ForwardContext) -> Tensor<3> {
    let x = ctx.precision.of(x);
    match Route::of(Operation::Convolution, &x, x.dtype()) {
        Route::Stock => stock::conv3x3(x, weight),
        Route::Cpu => cpu::conv3x3(x, weight),
        #[cfg(feature = "gpu")]
        Route::Gpu(by) => gpu::conv3x3(x.clone(), weight.clone(), by).unwrap_or_else(|refusal| {
            match check::after_refusal(by, &refusal, Operation::Convolution, &x.device(), x.dtype()) {
                Implementation::Stock => stock::conv3x3(x, weight),
                next => gpu::conv3x3(x, weight, next).expect("only cuDNN refuses sizes"),
            }
        }),
    }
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
    routed!(BatchNorm, batch_norm(x, gamma, beta, fixed, skip, activation))
}

/// `running`, moved by `momentum` towards the statistics `seen` in `y`, which [`batch_norm`] gave with them.
pub fn moving_average(running: Statistics, seen: Statistics, y: &Tensor<3>, momentum: f64) -> Statistics {
    // PyTorch keeps the unbiased variance, which Burn's own layer does not.
    let count = (y.shape().num_elements() / y.dims()[2]) as f64;
    let correction = count / (count - 1.0);
    match Route::of(Operation::BatchNorm, y, y.dtype()) {
        Route::Stock | Route::Cpu => stock::moving_average(running, seen, momentum, correction),
        #[cfg(feature = "gpu")]
        Route::Gpu(_) => gpu::moving_average(running, seen, momentum, correction),
    }
}

pub fn dropout<const D: usize>(x: Tensor<D>, mask: Option<DropMask>) -> Tensor<D> {
    let Some(mask) = mask else { return x };
    routed!(Dropout, dropout(x, mask))
}

/// `x + dropout(branch)` in f32, whatever the type of `branch`.
pub fn residual<const D: usize>(x: Tensor<D>, branch: Tensor<D>, mask: Option<DropMask>) -> Tensor<D> {
    routed!(Dropout by branch, residual(x, branch, mask))
}

/// The product is in the context's precision, and the result f32.
pub fn linear<const D: usize>(x: Tensor<D>, layer: &Linear, ctx: &ForwardContext) -> Tensor<D> {
    linear_as(DType::F32, x, layer, ctx)
}

/// As [`linear`], for a hidden layer: the result stays in the context's precision.
pub fn hidden_linear<const D: usize>(x: Tensor<D>, layer: &Linear, ctx: &ForwardContext) -> Tensor<D> {
    linear_as(ctx.precision.dtype(), x, layer, ctx)
}

/// As [`linear`], for a layer with one output: `[B, H]` to `[B]`.
pub fn linear_to_one(x: Tensor<2>, layer: &Linear, ctx: &ForwardContext) -> Tensor<1> {
    if x.device() != Device::flex() {
        return linear(x, layer, ctx).squeeze_dim(1);
    }
    // The CPU's product would fill a whole panel for the one column.
    let y = (x * layer.weight.val().transpose()).sum_dim(1).squeeze_dim(1);
    layer.bias.iter().fold(y, |y, bias| y + bias.val())
}

fn linear_as<const D: usize>(result: DType, x: Tensor<D>, layer: &Linear, ctx: &ForwardContext) -> Tensor<D> {
    let bias = layer.bias.as_ref().map(|bias| bias.val());
    if let Some(packed_weights) = &ctx.packed_weights {
        return packed_weights.packed(&layer.weight).forward(x, bias);
    }
    product_as(result, ctx.precision.of(x), layer.weight.val(), bias)
}

/// `x × weight` for an `[in, out]` weight that is in no layer. The factors are in `precision`, and the result f32.
pub fn product<const D: usize>(x: Tensor<D>, weight: Tensor<2>, precision: Precision) -> Tensor<D> {
    product_as(DType::F32, precision.of(x), weight, None)
}

fn product_as<const D: usize>(result: DType, x: Tensor<D>, weight: Tensor<2>, bias: Option<Tensor<1>>) -> Tensor<D> {
    match Route::of(Operation::Linear, &x, x.dtype()) {
        Route::Cpu => cpu::linear(x, weight, bias),
        #[cfg(feature = "cuda")]
        Route::Gpu(by) => cuda::linear(x.clone(), weight.clone(), bias.clone(), result).unwrap_or_else(|refusal| {
            check::after_refusal(by, &refusal, Operation::Linear, &x.device(), x.dtype());
            cast(stock::linear(x, weight, bias), result)
        }),
        _ => cast(stock::linear(x, weight, bias), result),
    }
}

/// The `[B, N, E]` rows of a `[rows, E]` table at `[B, N]` indices.
pub fn lookup(table: Tensor<2>, indices: Tensor<2, Int>) -> Tensor<3> {
    match Route::of(Operation::Lookup, &table, table.dtype()) {
        Route::Stock => stock::lookup(table, indices),
        Route::Cpu => burn::tensor::module::embedding(table, indices),
        #[cfg(feature = "gpu")]
        Route::Gpu(_) => gpu::lookup(table, indices),
    }
}

/// Adds `[1, T, D]` position embeddings to `[B, T, D]` tokens.
pub fn add_positions(tokens: Tensor<3>, positions: Tensor<3>) -> Tensor<3> {
    match Route::of(Operation::Lookup, &tokens, tokens.dtype()) {
        Route::Stock | Route::Cpu => stock::add_positions(tokens, positions),
        #[cfg(feature = "gpu")]
        Route::Gpu(_) => gpu::add_positions(tokens, positions),
    }
}

/// What is known of each of a board's L moves, `[B, L, H]`: the product of its origin's row of the first
/// `[B, 64, H]` and its target's row of the second, plus its own row of `moves`, plus its board's of `[B, H]`.
/// `squares` has each move's origin and target.
pub fn join_squares(ends: [Tensor<3>; 2], squares: &[[u8; 2]], moves: Tensor<3>, boards: Tensor<2>) -> Tensor<3> {
    routed!(MovePolicy by moves, join_squares(ends, squares, moves, boards))
}

/// `[B, L]`: the dot product of each row of `[B, L, E]` with its board's row of `[B, E]`, all in f32.
pub fn dot_rows(rows: Tensor<3>, weights: Tensor<2>) -> Tensor<2> {
    routed!(MovePolicy, dot_rows(rows, weights))
}

/// `[B, 64, C]` to `[B, C]`, outside any autodiff graph.
pub fn mean_of_squares(x: Tensor<3>) -> Tensor<2> {
    match Route::of(Operation::Convolution, &x, x.dtype()) {
        Route::Cpu => cpu::mean_of_squares(x),
        _ => stock::mean_of_squares(x),
    }
}

/// `relu(sigmoid(scale) x + shift + skip)` on `[B, 64, C]`, outside any autodiff graph. `gates` is
/// `[B, 2C]`: each channel's scale, and then each one's shift.
pub fn excite(x: Tensor<3>, gates: Tensor<2>, skip: Tensor<3>) -> Tensor<3> {
    match Route::of(Operation::Convolution, &x, x.dtype()) {
        Route::Cpu => cpu::excite(x, gates, skip),
        _ => stock::excite(x, gates, skip),
    }
}

/// From f32 to f32.
pub fn layer_norm<const D: usize>(x: Tensor<D>, layer: &LayerNorm) -> Tensor<D> {
    layer_norm_as(DType::F32, x, layer)
}

/// As [`layer_norm`], before a linear layer: the result is in the context's precision.
pub fn hidden_layer_norm<const D: usize>(x: Tensor<D>, layer: &LayerNorm, ctx: &ForwardContext) -> Tensor<D> {
    layer_norm_as(ctx.precision.dtype(), x, layer)
}

fn layer_norm_as<const D: usize>(result: DType, x: Tensor<D>, layer: &LayerNorm) -> Tensor<D> {
    let (gamma, beta) = (layer.gamma.val(), layer.beta.as_ref().expect("playlike's layer norms have a shift").val());
    match Route::of(Operation::LayerNorm, &x, result) {
        Route::Stock => cast(stock::layer_norm(x, gamma, beta), result),
        Route::Cpu => cpu::layer_norm(x, gamma, beta),
        #[cfg(feature = "gpu")]
        Route::Gpu(_) => gpu::layer_norm(x, gamma, beta, result),
    }
}

/// GELU, and then dropout if there is a mask. It is the exact form, with erf: the tanh form moves Maia-2's
/// logits by 6e-4.
pub fn gelu<const D: usize>(x: Tensor<D>, mask: Option<DropMask>) -> Tensor<D> {
    routed!(Gelu, gelu(x, mask))
}

/// Multi-head self-attention, from `[B, T, 3 inner]` queries, keys and values to `[B, T, inner]` of the same
/// type. `shift`, `[B, inner]` or `[1, inner]` in f32, is added to every query.
pub fn attention(qkv: Tensor<3>, shift: Option<Tensor<2>>, heads: usize, mask: Option<DropMask>) -> Tensor<3> {
    #[cfg(feature = "gpu")]
    if qkv.device() != Device::flex() && !gpu::suits_head(qkv.dims()[2] / (3 * heads)) {
        let refusal = "its kernel is for a `head_width` of 8, 16 and so on to 64";
        check::after_refusal(Implementation::Fused, refusal, Operation::Attention, &qkv.device(), qkv.dtype());
        return stock::attention(qkv, shift, heads, mask);
    }
    routed!(Attention, attention(qkv, shift, heads, mask))
}

/// What a cross-entropy is told about each row of logits.
#[derive(Clone, Debug)]
pub struct Target {
    pub chosen: usize,
    /// The classes that the softmax runs over; `None` for all of them.
    pub among: Option<Vec<usize>>,
}

/// The mean cross-entropy of `[B, classes]` logits, and the share of rows whose likeliest class
/// was the one chosen. Both are `[1]`.
pub fn cross_entropy(logits: Tensor<2>, targets: &[Target]) -> (Tensor<1>, Tensor<1>) {
    routed!(CrossEntropy, cross_entropy(logits, targets))
}

/// The `[1]` mean binary cross-entropy of `[B, labels]` logits, given each row's true labels.
pub fn binary_cross_entropy(logits: Tensor<2>, ones: &[Vec<usize>]) -> Tensor<1> {
    routed!(BinaryCrossEntropy, binary_cross_entropy(logits, ones))
}

/// Each row's own cross-entropy, `[B]`.
pub fn negative_log_likelihoods(logits: Tensor<2>, targets: &[Target]) -> Tensor<1> {
    routed!(CrossEntropy, negative_log_likelihoods(logits, targets))
}

/// `[1]`, over all of `tensors`, of which there is at least one. Outside any autodiff graph.
pub fn sum_of_squares(tensors: &[Tensor<1>]) -> Tensor<1> {
    routed!(GradientNorm by tensors[0], sum_of_squares(tensors))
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

/// The flat parameter and its moments after one step. The gradient is first multiplied by `scale`, which is `[1]`.
pub fn adamw(
    parameter: Tensor<1>,
    gradient: Tensor<1>,
    scale: Tensor<1>,
    moments: Moments,
    step: AdamStep,
) -> (Tensor<1>, Moments) {
    routed!(Adamw, adamw(parameter, gradient, scale, moments, step))
}
