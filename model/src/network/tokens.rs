//! From the tower's `[B, 64, C]` features to the transformer's `[B, T, D]` tokens.

use burn::module::{Module, Param};
use burn::nn::{LayerNorm, Linear};
use burn::tensor::Tensor;

use crate::architecture::Tokenisation;
use crate::layers::Init;
use crate::{Architecture, Pass, ops};

#[derive(Module, Debug)]
pub enum Tokenizer {
    Channels(ChannelPatches),
}

impl Tokenizer {
    pub fn new(architecture: &Architecture, init: &mut Init) -> Self {
        let width = architecture.transformer.width.get();
        match architecture.tokens {
            Tokenisation::Channels => Self::Channels(ChannelPatches {
                project: init.linear(64, width),
                norm: init.layer_norm(width),
                positions: init.normal([1, architecture.tower.output_channels.get(), width]),
            }),
        }
    }

    pub fn forward(&self, features: Tensor<3>, pass: &Pass) -> Tensor<3> {
        match self {
            Self::Channels(patches) => pass.drop(patches.forward(features, pass)),
        }
    }
}

/// Channel-wise patching: a token is one channel over the whole board, not one square.
#[derive(Module, Debug)]
pub struct ChannelPatches {
    pub(super) project: Linear,
    pub(super) norm: LayerNorm,
    pub(super) positions: Param<Tensor<3>>,
}

impl ChannelPatches {
    fn forward(&self, features: Tensor<3>, pass: &Pass) -> Tensor<3> {
        let patches = features.swap_dims(1, 2); // [B, T, 64]
        ops::layer_norm(ops::linear(patches, &self.project, pass), &self.norm) + self.positions.val()
    }
}
