//! Each operation in Burn's own terms. See the parent module for what they compute.

use burn::tensor::activation::{self, log_sigmoid, log_softmax, relu, softmax};
use burn::tensor::ops::ConvOptions;
use burn::tensor::{Device, Distribution, Tensor, module};

use super::{Activation, Choice, DropMask, NORM_EPSILON, Statistics};
use crate::inputs;

/// Added to the logit of a class that is ruled out. An infinity would make NaN gradients.
const RULED_OUT: f32 = -1e9;

pub fn conv3x3(x: Tensor<3>, weight: Tensor<4>) -> Tensor<3> {
    let [boards, _, channels] = x.dims();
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
    let shape = x.dims();
    let rows: Tensor<2> = x.flatten(0, 1);
    let (y, used) = match fixed {
        Some(fixed) => {
            let Statistics { mean, variance } = fixed.clone();
            (module::batch_norm(rows, gamma, beta, mean, variance, NORM_EPSILON), fixed)
        }
        None => {
            let norm = module::batch_norm_train(rows, gamma, beta, NORM_EPSILON);
            (norm.output, Statistics { mean: norm.mean.without_autodiff(), variance: norm.variance.without_autodiff() })
        }
    };
    let y = skip.into_iter().fold(y.reshape(shape), |y, skip| y + skip);
    let y = match activation {
        Activation::Identity => y,
        Activation::Relu(mask) => mask.into_iter().fold(relu(y), dropout),
    };
    (y, used)
}

/// A GPU draws its own mask, from the device's generator, since sending one would cost more than
/// the layer. The CPU follows `mask`, which lets tests compare this with the fused kernels.
pub fn dropout<const D: usize>(x: Tensor<D>, mask: DropMask) -> Tensor<D> {
    let factors = match x.device() == Device::flex() {
        true => {
            let factors = (0..x.shape().num_elements()).map(|index| mask.factor(index));
            inputs::floats(factors.collect(), x.dims(), &x.device())
        }
        false => x.random_like(Distribution::Bernoulli(1.0 - mask.rate())) * mask.scale(),
    };
    x * factors
}

pub fn linear<const D: usize>(x: Tensor<D>, weight: Tensor<2>, bias: Option<Tensor<1>>) -> Tensor<D> {
    module::linear(x, weight, bias)
}

pub fn layer_norm<const D: usize>(x: Tensor<D>, gamma: Tensor<1>, beta: Tensor<1>) -> Tensor<D> {
    module::layer_norm(x, gamma, Some(beta), NORM_EPSILON)
}

pub fn gelu<const D: usize>(x: Tensor<D>) -> Tensor<D> {
    activation::gelu(x)
}

pub fn attention(qkv: Tensor<3>, shift: Option<Tensor<2>>, heads: usize, mask: Option<DropMask>) -> Tensor<3> {
    let [batch, tokens, thrice] = qkv.dims();
    let (inner, head_width) = (thrice / 3, thrice / 3 / heads);
    let [queries, keys, values] = [0, 1, 2].map(|third| qkv.clone().narrow(2, third * inner, inner));
    let queries = shift.into_iter().fold(queries, |queries, shift| queries + shift.unsqueeze_dim(1));
    let [queries, keys, values] =
        [queries, keys, values].map(|x| x.reshape([batch, tokens, heads, head_width]).swap_dims(1, 2)); // [B, heads, T, width]

    let weights = softmax(queries.matmul(keys.transpose()) / (head_width as f64).sqrt(), 3);
    let weights = mask.into_iter().fold(weights, dropout); // [B, heads, T, T]
    weights.matmul(values).swap_dims(1, 2).flatten(2, 3)
}

pub fn cross_entropy(mut logits: Tensor<2>, choices: &[Choice]) -> (Tensor<1>, Tensor<1>) {
    let ([_, classes], device) = (logits.dims(), logits.device());
    if choices.iter().any(|choice| choice.among.is_some()) {
        let allowed = choices.iter().map(|choice| choice.among.clone().unwrap_or_else(|| (0..classes).collect()));
        logits = logits + inputs::marks(allowed, classes, [RULED_OUT, 0.0], &device);
    }
    let chosen = inputs::indices(choices.iter().map(|choice| [choice.chosen]), &device); // [B, 1]
    let hits = logits.clone().detach().argmax(1).equal(chosen.clone()).float().mean();
    (-log_softmax(logits, 1).gather(1, chosen).mean(), hits)
}

pub fn binary_cross_entropy(logits: Tensor<2>, ones: &[Vec<usize>]) -> Tensor<1> {
    let [_, labels] = logits.dims();
    let signs = inputs::marks(ones.iter().map(|row| row.iter().copied()), labels, [-1.0, 1.0], &logits.device());
    -log_sigmoid(logits * signs).mean()
}
