//! From the tower's `[B, 64, C]` features to the transformer's `[B, T, D]` tokens.

use burn::module::{Module, Param};
use burn::nn::{LayerNorm, Linear};
use burn::tensor::Tensor;

use crate::architecture::Tokenisation;
use crate::layers::Init;
use crate::{Architecture, Pass, ops};

#[derive(Module, Debug)]
pub enum Tokenizer {
    /// A token is one channel over the whole board.
    Channels(Patches),
    /// A token is one square's channels.
    Squares(Patches),
}

impl Tokenizer {
    pub fn new(architecture: &Architecture, init: &mut Init) -> Self {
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

    pub fn forward(&self, features: Tensor<3>, pass: &Pass) -> Tensor<3> {
        pass.drop(match self {
            Self::Channels(patches) => patches.forward(features.swap_dims(1, 2), pass),
            Self::Squares(patches) => patches.forward(features, pass),
        })
    }
}

#[derive(Module, Debug)]
pub struct Patches {
    pub(super) project: Linear,
    pub(super) norm: LayerNorm,
    pub(super) positions: Param<Tensor<3>>,
}

impl Patches {
    fn forward(&self, patches: Tensor<3>, pass: &Pass) -> Tensor<3> {
        ops::add_positions(ops::layer_norm(ops::linear(patches, &self.project, pass), &self.norm), self.positions.val())
    }
}
