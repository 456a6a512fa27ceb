//! A frozen network's first queries, keys and values, straight from the tower's features.
//!
//! A token is D numbers, but is made from only 64. It is `coordinates × basis` for a fixed basis of few
//! rows, and stays so through a layer norm, which centres the basis and scales the coordinates. So the
//! transformer's first and largest product can be taken once, of the basis.

use std::sync::Arc;

use burn::nn::{LayerNorm, Linear};
use burn::tensor::Tensor;
use playlike_nn::ops::NORM_EPSILON;
use playlike_nn::ops::cpu::PackedLinear;

use super::tokens::Patches;

pub(crate) struct Shortcut {
    /// For each of the two norms, the quadratic form that gives a token's variance from its coordinates.
    variances: [Arc<PackedLinear>; 2],
    /// `[1, T, T]`: each token's coordinates among the position embeddings.
    places: Tensor<3>,
    qkv: Arc<PackedLinear>,
    bias: Option<Tensor<1>>,
}

impl Shortcut {
    /// Whether the basis has far fewer rows than a token has numbers.
    pub(super) fn pays(patches: &Patches) -> bool {
        let [_, tokens, width] = patches.positions.dims();
        3 * (64 + tokens) < width
    }

    /// `packed` is the weight of `qkv`.
    pub(super) fn new(patches: &Patches, norm: &LayerNorm, qkv: &Linear, packed: &Arc<PackedLinear>) -> Self {
        let Linear { weight, bias } = &patches.project;
        let positions: Tensor<2> = patches.positions.val().squeeze_dim(0);
        let places = Tensor::<2>::eye(positions.dims()[0], &positions.device()).unsqueeze();
        let (first, basis) = normalise_basis(with_row(weight.val(), bias.as_ref().map(|b| b.val())), &patches.norm);
        let (second, basis) = normalise_basis(Tensor::cat(vec![basis, positions], 0), norm);
        let bias = qkv.bias.as_ref().map(|bias| bias.val());
        let qkv = PackedLinear::new(packed.forward(basis, None)).into();
        Self { variances: [first, second], places, qkv, bias }
    }

    /// `[B, 64, T]` to `[B, T, 3 inner]`.
    pub(super) fn qkv(&self, features: Tensor<3>) -> Tensor<3> {
        let places = self.places.clone().repeat_dim(0, features.dims()[0]);
        let tokens = normalise_coordinates(with_ones(features.swap_dims(1, 2)), &self.variances[0]);
        let tokens = normalise_coordinates(Tensor::cat(vec![tokens, places], 2), &self.variances[1]);
        self.qkv.forward(tokens, self.bias.clone())
    }
}

fn normalise_basis(basis: Tensor<2>, norm: &LayerNorm) -> (Arc<PackedLinear>, Tensor<2>) {
    let centred = basis.clone() - basis.mean_dim(1); // [rows, D]
    let variance = centred.clone().matmul(centred.clone().transpose()) / centred.dims()[1] as f64;
    let scaled = centred * norm.gamma.val().unsqueeze();
    (PackedLinear::new(variance).into(), with_row(scaled, norm.beta.as_ref().map(|beta| beta.val())))
}

fn normalise_coordinates(coordinates: Tensor<3>, variance: &Arc<PackedLinear>) -> Tensor<3> {
    let variance = (variance.forward(coordinates.clone(), None) * coordinates.clone()).sum_dim(2); // [B, T, 1]
    with_ones(coordinates / (variance.clamp_min(0.0) + NORM_EPSILON).sqrt())
}

/// A constant term is one more row of the basis, whose coordinate is always 1.
fn with_row(basis: Tensor<2>, constant: Option<Tensor<1>>) -> Tensor<2> {
    let row = constant.map_or_else(|| basis.clone().narrow(0, 0, 1).zeros_like(), Tensor::unsqueeze);
    Tensor::cat(vec![basis, row], 0)
}

fn with_ones(coordinates: Tensor<3>) -> Tensor<3> {
    let ones = coordinates.clone().narrow(2, 0, 1).ones_like();
    Tensor::cat(vec![coordinates, ones], 2)
}
