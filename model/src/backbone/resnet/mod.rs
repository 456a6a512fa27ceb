//! Maia-2's residual tower, trained with the rest of the network. Channels come last, which is the layout
//! that every device is fastest on.

mod onnx;

use burn::module::Module;
use burn::tensor::Tensor;
use playlike_chess::{Planes, PositionFeatures, Situation};
use playlike_nn::ops::Activation;
use playlike_nn::{ConvNorm, ForwardContext, Initialiser, Precision};
use rayon::prelude::*;

use super::seam::{Backbone, BackboneOutput, BackboneSpec, CacheKey};
use crate::inputs;
use crate::onnx::backbone::OnnxBackbone;

#[derive(Clone, Copy, Debug)]
pub struct ResNetSettings {
    pub channels: usize,
    pub blocks: usize,
    pub output_channels: usize,
    /// As in the paper. Otherwise it also has planes for attacks and for the last moves.
    pub reads_only_the_board: bool,
}

impl ResNetSettings {
    fn plane_count(self) -> usize {
        if self.reads_only_the_board { Planes::COUNT } else { PositionFeatures::PLANES }
    }

    fn planes(self, situation: &Situation) -> Vec<u64> {
        if self.reads_only_the_board {
            Planes::new(&situation.position).0.into()
        } else {
            PositionFeatures::planes(situation)
        }
    }

    pub fn spec(self) -> BackboneSpec {
        let [channels, blocks] = [self.channels, self.blocks].map(|size| size as u128);
        let widths = (self.plane_count() + self.output_channels) as u128 + 2 * blocks * channels;
        BackboneSpec {
            channels: self.output_channels,
            reads_only_the_board: self.reads_only_the_board,
            multiplications: 64 * 9 * channels * widths,
            activations: 2 * 64 * channels * (2 * blocks + 1),
            ..BackboneSpec::default()
        }
    }
}

#[derive(Module, Debug)]
pub struct ResNet {
    stem: ConvNorm,
    blocks: Vec<Residual>,
    output: ConvNorm,
    #[module(skip)]
    settings: ResNetSettings,
}

#[derive(Module, Debug)]
struct Residual {
    first: ConvNorm,
    second: ConvNorm,
}

impl ResNet {
    pub fn new(settings: ResNetSettings, init: &mut Initialiser) -> Self {
        let channels = settings.channels;
        Self {
            stem: init.conv_norm(settings.plane_count(), channels),
            blocks: (0..settings.blocks)
                .map(|_| Residual {
                    first: init.conv_norm(channels, channels),
                    second: init.conv_norm(channels, channels),
                })
                .collect(),
            output: init.conv_norm(channels, settings.output_channels),
            settings,
        }
    }

    /// `[B, 64, planes]` to `[B, 64, C]`.
    fn forward(&self, planes: Tensor<3>, ctx: &ForwardContext) -> Tensor<3> {
        let mut x = self.stem.forward(planes, None, Activation::Relu(None), ctx);
        for Residual { first, second } in &self.blocks {
            let y = first.forward(x.clone(), None, Activation::Relu(ctx.tower_mask()), ctx);
            x = second.forward(y, Some(x), Activation::Relu(None), ctx);
        }
        Precision::F32.of(self.output.forward(x, None, Activation::Identity, ctx))
    }
}

impl Backbone for ResNet {
    fn spec(&self) -> BackboneSpec {
        self.settings.spec()
    }

    fn encode(&self, situations: &[&Situation], ctx: &ForwardContext) -> BackboneOutput {
        let planes: Vec<_> = situations.par_iter().map(|each| self.settings.planes(each)).collect();
        let planes = inputs::bitboards(planes.iter().map(Vec::as_slice), &self.stem.device());
        BackboneOutput { squares: self.forward(planes, ctx), predictions: Vec::new() }
    }

    fn encode_planes(&self, planes: Tensor<3>, ctx: &ForwardContext) -> Option<Tensor<3>> {
        self.settings.reads_only_the_board.then(|| self.forward(planes, ctx))
    }

    fn cache_key(&self, situation: &Situation) -> CacheKey {
        match self.settings.reads_only_the_board {
            true => CacheKey::Board(Planes::new(&situation.position)),
            false => CacheKey::Situation(situation.without_conditions()),
        }
    }

    fn onnx(&self) -> Option<&dyn OnnxBackbone> {
        Some(&self.settings)
    }
}
