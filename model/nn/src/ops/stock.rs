//! Each operation in Burn's own terms. See the parent module for what they compute.

use burn::tensor::activation::{self, log_sigmoid, log_softmax, relu, softmax};
use burn::tensor::ops::ConvOptions;
use burn::tensor::{Device, Distribution, Int, Tensor, module};

use super::{Activation, AdamStep, DropMask, Moments, NORM_EPSILON, Statistics, Target};
use crate::precision::cast;
use crate::{Precision, tensors};

/// Added to the logit of a class that is ruled out. An infinity would make NaN gradients.
const RULED_OUT: f32 = -1e9;

pub fn conv3x3(x: Tensor<3>, weight: Tensor<4>) -> Tensor<3> {
    let [boards, _, channels] = x.dims();
    let weight = cast(weight, x.dtype());
    let x = x.reshape([boards, 8, 8, channels]).permute([0, 3, 1, 2]);
    let y = module::conv2d(x, weight, None, ConvOptions::new([1, 1], [1, 1], [1, 1], 1));
    y.permute([0, 2, 3, 1]).flatten(1, 2)
}

pub fn batch_norm(
    x: Tensor<3>,
    gamma: Tensor<1>,
    beta: Tensor<1>,
    fixed: Option<Statistics>,
    skip: Option<Tensor<3>>,
    activation: Activation,
) -> (Tensor<3>, Statistics) {
    let (stored, x) = (x.dtype(), Precision::F32.of(x));
    // Boards first, then squares. Summed at once, each channel would be one long task, and there are
    // too few channels to fill a GPU.
    let channel_mean = |x: Tensor<3>| x.mean_dim(0).mean_dim(1); // [1, 1, C]
    let (mean, variance) = fixed.map(|fixed| (fixed.mean.unsqueeze(), fixed.variance.unsqueeze())).unzip();
    let mean = mean.unwrap_or_else(|| channel_mean(x.clone()));
    let centred = x - mean.clone();
    let variance = variance.unwrap_or_else(|| channel_mean(centred.clone().square()));
    let y = centred * (gamma.unsqueeze() / (variance.clone() + NORM_EPSILON).sqrt()) + beta.unsqueeze();
    let y = cast(skip.into_iter().fold(y, |y, skip| y + Precision::F32.of(skip)), stored);
    let y = match activation {
        Activation::Identity => y,
        Activation::Relu(mask) => mask.into_iter().fold(relu(y), dropout),
    };
    let [mean, variance] = [mean, variance].map(|statistic| statistic.without_autodiff().flatten(0, 2));
    (y, Statistics { mean, variance })
}

/// `correction` multiplies the variance seen.
pub fn moving_average(running: Statistics, seen: Statistics, momentum: f64, correction: f64) -> Statistics {
    let blend = |running: Tensor<1>, seen: Tensor<1>| running.without_autodiff() * (1.0 - momentum) + seen * momentum;
    Statistics { mean: blend(running.mean, seen.mean), variance: blend(running.variance, seen.variance * correction) }
}

/// A GPU draws its own mask, from the device's generator, since sending one would cost more than
/// the layer. The CPU follows `mask`, which lets tests compare this with the fused kernels.
pub fn dropout<const D: usize>(x: Tensor<D>, mask: DropMask) -> Tensor<D> {
    let factors = match x.device() == Device::flex() {
        true => {
            let factors = (0..x.shape().num_elements()).map(|index| mask.factor(index));
            cast(tensors::floats(factors.collect(), x.dims(), &x.device()), x.dtype())
        }
        false => x.random_like(Distribution::Bernoulli(1.0 - mask.rate())) * mask.scale(),
    };
    x * factors
}

pub fn residual<const D: usize>(x: Tensor<D>, branch: Tensor<D>, mask: Option<DropMask>) -> Tensor<D> {
    x + mask.into_iter().fold(Precision::F32.of(branch), dropout)
}

pub fn linear<const D: usize>(x: Tensor<D>, weight: Tensor<2>, bias: Option<Tensor<1>>) -> Tensor<D> {
    let (mut shape, [inputs, outputs]) = (x.dims(), weight.dims());
    shape[D - 1] = outputs;
    // One large product, not a small one for each position.
    let rows = x.shape().num_elements() / inputs;
    let weight = cast(weight, x.dtype());
    let y = Precision::F32.of(x.reshape([rows, inputs]).matmul(weight));
    bias.into_iter().fold(y, |y, bias| y + bias.unsqueeze()).reshape(shape)
}

/// As a product with one-hot rows. The gradient of an indexed lookup is added up row after row, which
/// a GPU does slowly when thousands of positions share eleven ratings.
pub fn lookup(table: Tensor<2>, indices: Tensor<2, Int>) -> Tensor<3> {
    let ([batch, slots], [rows, width]) = (indices.dims(), table.dims());
    one_hot(indices.reshape([batch * slots, 1]), rows).matmul(table).reshape([batch, slots, width])
}

/// `[B, 1]` to `[B, classes]`. Burn's own reads the indices back to the host to check them.
fn one_hot(indices: Tensor<2, Int>, classes: usize) -> Tensor<2> {
    let all = Tensor::arange(0..classes as i64, &indices.device()).unsqueeze();
    (indices - all).equal_elem(0).float()
}

pub fn add_positions(tokens: Tensor<3>, positions: Tensor<3>) -> Tensor<3> {
    tokens + positions
}

pub fn join_squares(ends: [Tensor<3>; 2], squares: &[[u8; 2]], moves: Tensor<3>, boards: Tensor<2>) -> Tensor<3> {
    let ([count, slots, _], device) = (moves.dims(), moves.device());
    // A product with one-hot rows, for the reason that `lookup` is.
    let [origins, targets] = [0, 1].map(|end| {
        let indices = tensors::indices(squares.iter().map(|squares| [squares[end].into()]), &device);
        cast(one_hot(indices, 64), moves.dtype()).reshape([count, slots, 64]).matmul(ends[end].clone())
    });
    origins * targets + moves + boards.unsqueeze_dim(1)
}

pub fn dot_rows(rows: Tensor<3>, weights: Tensor<2>) -> Tensor<2> {
    (rows * weights.unsqueeze_dim(1)).sum_dim(2).squeeze_dim(2)
}

pub fn mean_of_squares(x: Tensor<3>) -> Tensor<2> {
    x.mean_dim(1).squeeze_dim(1)
}

pub fn excite(x: Tensor<3>, gates: Tensor<2>, skip: Tensor<3>) -> Tensor<3> {
    let [_, _, width] = x.dims();
    let [scale, shift] = [0, width].map(|first| gates.clone().narrow(1, first, width).unsqueeze_dim::<3>(1));
    relu(x * activation::sigmoid(scale) + shift + skip)
}

pub fn layer_norm<const D: usize>(x: Tensor<D>, gamma: Tensor<1>, beta: Tensor<1>) -> Tensor<D> {
    module::layer_norm(x, gamma, Some(beta), NORM_EPSILON)
}

pub fn gelu<const D: usize>(x: Tensor<D>, mask: Option<DropMask>) -> Tensor<D> {
    let stored = x.dtype();
    cast(mask.into_iter().fold(activation::gelu(Precision::F32.of(x)), dropout), stored)
}

pub fn attention(qkv: Tensor<3>, shift: Option<Tensor<2>>, heads: usize, mask: Option<DropMask>) -> Tensor<3> {
    let [batch, tokens, thrice] = qkv.dims();
    let (inner, head_width) = (thrice / 3, thrice / 3 / heads);
    let [queries, keys, values] = [0, 1, 2].map(|third| qkv.clone().narrow(2, third * inner, inner));
    let stored = qkv.dtype();
    let queries = shift.into_iter().fold(queries, |queries, shift| queries + cast(shift, stored).unsqueeze_dim(1));
    let [queries, keys, values] =
        [queries, keys, values].map(|x| x.reshape([batch, tokens, heads, head_width]).swap_dims(1, 2)); // [B, heads, T, width]

    let weights = softmax(Precision::F32.of(queries.matmul(keys.transpose())) / (head_width as f64).sqrt(), 3);
    let weights = mask.into_iter().fold(weights, dropout); // [B, heads, T, T]
    cast(weights, stored).matmul(values).swap_dims(1, 2).flatten(2, 3)
}

pub fn cross_entropy(logits: Tensor<2>, targets: &[Target]) -> (Tensor<1>, Tensor<1>) {
    let (logits, chosen) = with_choices(logits, targets);
    let hits = logits.clone().detach().argmax(1).equal(chosen.clone()).float().mean();
    (surprisals_of(logits, chosen).mean(), hits)
}

pub fn negative_log_likelihoods(logits: Tensor<2>, targets: &[Target]) -> Tensor<1> {
    let (logits, chosen) = with_choices(logits, targets);
    surprisals_of(logits, chosen)
}

/// The logits without what is ruled out, and the `[B, 1]` classes chosen.
fn with_choices(mut logits: Tensor<2>, targets: &[Target]) -> (Tensor<2>, Tensor<2, Int>) {
    let ([_, classes], device) = (logits.dims(), logits.device());
    if targets.iter().any(|target| target.among.is_some()) {
        let all: Vec<usize> = (0..classes).collect();
        let allowed =
            tensors::marks(targets.iter().map(|target| target.among.as_ref().unwrap_or(&all)), classes, &device);
        logits = logits + (1.0 - allowed) * RULED_OUT;
    }
    (logits, tensors::indices(targets.iter().map(|target| [target.chosen]), &device))
}

fn surprisals_of(logits: Tensor<2>, chosen: Tensor<2, Int>) -> Tensor<1> {
    -log_softmax(logits, 1).gather(1, chosen).squeeze_dim(1)
}

pub fn binary_cross_entropy(logits: Tensor<2>, ones: &[Vec<usize>]) -> Tensor<1> {
    let [_, labels] = logits.dims();
    let signs = tensors::marks(ones.iter(), labels, &logits.device()) * 2.0 - 1.0;
    -log_sigmoid(logits * signs).mean()
}

pub fn sum_of_squares(tensors: &[Tensor<1>]) -> Tensor<1> {
    Tensor::cat(tensors.iter().map(|x| x.clone().square().sum()).collect(), 0).sum()
}

pub fn adamw(
    parameter: Tensor<1>,
    gradient: Tensor<1>,
    scale: Tensor<1>,
    moments: Moments,
    step: AdamStep,
) -> (Tensor<1>, Moments) {
    let ([beta_1, beta_2], gradient) = (AdamStep::BETAS, gradient * scale);
    let first = moments.first * beta_1 + gradient.clone() * (1.0 - beta_1);
    let second = moments.second * beta_2 + gradient.clone() * gradient * (1.0 - beta_2);
    let change = first.clone() * step.rate / (second.clone().sqrt() + step.epsilon);
    (parameter * step.decay - change, Moments { first, second })
}
