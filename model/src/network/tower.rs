//! The position encoder. Any tower maps `[B, 64, 18]` planes to `[B, 64, C]` features, and knows
//! nothing of the player. Channels come last, which is the layout that every device is fastest on.

use burn::module::Module;
use burn::tensor::Tensor;
use playlike_encoding::Planes;

use crate::Pass;
use crate::architecture::{TowerKind, TowerSizes};
use crate::layers::{ConvNorm, Init};
use crate::ops::Activation;

#[derive(Module, Debug)]
pub enum Tower {
    ResNet(ResNet),
}

impl Tower {
    pub fn new(sizes: &TowerSizes, init: &mut Init) -> Self {
        match sizes.kind {
            TowerKind::Resnet => Self::ResNet(ResNet::new(sizes, init)),
        }
    }

    pub fn forward(&self, planes: Tensor<3>, pass: &Pass) -> Tensor<3> {
        match self {
            Self::ResNet(tower) => tower.forward(planes, pass),
        }
    }
}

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
    fn new(sizes: &TowerSizes, init: &mut Init) -> Self {
        let channels = sizes.channels.get();
        Self {
            stem: init.conv_norm(Planes::COUNT, channels),
            blocks: (0..sizes.blocks.get())
                .map(|_| Residual {
                    first: init.conv_norm(channels, channels),
                    second: init.conv_norm(channels, channels),
                })
                .collect(),
            output: init.conv_norm(channels, sizes.output_channels.get()),
        }
    }

    fn forward(&self, planes: Tensor<3>, pass: &Pass) -> Tensor<3> {
        let mut x = self.stem.forward(planes, None, Activation::Relu(None), pass);
        for Residual { first, second } in &self.blocks {
            let y = first.forward(x.clone(), None, Activation::Relu(pass.tower_mask()), pass);
            x = second.forward(y, Some(x), Activation::Relu(None), pass);
        }
        self.output.forward(x, None, Activation::Identity, pass)
    }
}
