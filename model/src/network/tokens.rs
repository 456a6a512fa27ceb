//! From the tower's `[B, 64, C]` features to the transformer's `[B, T, D]` tokens.

use burn::module::{Module, Param};
use burn::nn::{LayerNorm, Linear};
use burn::tensor::Tensor;
use playlike_nn::{ForwardContext, Initialiser, ops};

use crate::Architecture;
use crate::architecture::Tokenisation;

#[derive(Module, Debug)]
pub enum Tokenizer {
    /// A token is one channel over the whole board.
    Channels(Patches),
    /// A token is one square's channels.
    Squares(Patches),
}

impl Tokenizer {
    pub fn new(architecture: &Architecture, init: &mut Initialiser) -> Self {
        let (width, (tokens, patch)) = (architecture.transformer.width.get(), architecture.patches());
        let patches = Patches {
            project: init.linear(patch, width),
            norm: init.layer_norm(width),
            positions: init.normal([1, tokens, width]),
        };
        match architecture.tokens {
            Tokenisation::Channels => Self::Channels(patches),
            Tokenisation::Squares => Self::Squares(patches),
        }
    }

    pub fn forward(&self, features: Tensor<3>, ctx: &ForwardContext) -> Tensor<3> {
        ops::dropout(
            match self {
                Self::Channels(patches) => patches.forward(features.swap_dims(1, 2), ctx),
                Self::Squares(patches) => patches.forward(features, ctx),
            },
            ctx.transformer_mask(),
        )
    }
}

#[derive(Module, Debug)]
pub struct Patches {
    pub(super) project: Linear,
    pub(super) norm: LayerNorm,
    pub(super) positions: Param<Tensor<3>>,
}

impl Patches {
    fn forward(&self, patches: Tensor<3>, ctx: &ForwardContext) -> Tensor<3> {
        ops::add_positions(ops::layer_norm(ops::linear(patches, &self.project, ctx), &self.norm), self.positions.val())
    }
}
