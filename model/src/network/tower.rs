//! The position encoder. It maps `[B, 64, planes]` to `[B, 64, C]` features, and knows
//! nothing of the player. Channels come last, which is the layout that every device is fastest on.

use burn::module::Module;
use burn::tensor::Tensor;
use playlike_nn::ops::Activation;
use playlike_nn::{ConvNorm, ForwardContext, Initialiser};

use crate::Architecture;

#[derive(Module, Debug)]
pub struct ResNet {
    stem: ConvNorm,
    blocks: Vec<Residual>,
    output: ConvNorm,
}

#[derive(Module, Debug)]
struct Residual {
    first: ConvNorm,
    second: ConvNorm,
}

impl ResNet {
    pub fn new(architecture: &Architecture, init: &mut Initialiser) -> Self {
        let (sizes, channels) = (&architecture.tower, architecture.tower.channels.get());
        Self {
            stem: init.conv_norm(architecture.planes(), channels),
            blocks: (0..sizes.blocks.get())
                .map(|_| Residual {
                    first: init.conv_norm(channels, channels),
                    second: init.conv_norm(channels, channels),
                })
                .collect(),
            output: init.conv_norm(channels, sizes.output_channels.get()),
        }
    }

    pub fn forward(&self, planes: Tensor<3>, ctx: &ForwardContext) -> Tensor<3> {
        let mut x = self.stem.forward(planes, None, Activation::Relu(None), ctx);
        for Residual { first, second } in &self.blocks {
            let y = first.forward(x.clone(), None, Activation::Relu(ctx.tower_mask()), ctx);
            x = second.forward(y, Some(x), Activation::Relu(None), ctx);
        }
        self.output.forward(x, None, Activation::Identity, ctx)
    }
}
