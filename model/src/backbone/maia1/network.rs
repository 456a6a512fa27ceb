//! One Maia-1 network: a ResNet with squeeze-excitation, a convolutional policy and a value head.

use std::path::Path;

use burn::module::Param;
use burn::nn::Linear;
use burn::tensor::activation::relu;
use burn::tensor::{Device, Tensor};
use playlike_chess::LeelaPlanes;
use playlike_core::stored::StoredError;
use playlike_nn::ops::Activation;
use playlike_nn::ops::cpu::FoldedConv;
use playlike_nn::tensors::{floats, to_host};
use playlike_nn::{Array, ForwardContext, Precision, Weights, ops};
use prost::Message;

use super::file::{self, Convolution, FORMAT, Layers, Numbers};

pub const POLICY_PLANES: usize = 80;
const RELU: Activation = Activation::Relu(None);

pub struct LeelaNetwork {
    stem: Conv,
    blocks: Vec<Block>,
    policy_hidden: Conv,
    policy: Conv,
    value_squares: Linear,
    value_hidden: Linear,
    value: Linear,
    pub checksum: String,
}

struct Block {
    first: Conv,
    second: Conv,
    squeeze: Linear,
    excite: Linear,
}

struct Conv {
    weight: Param<Tensor<4>>,
    bias: Tensor<1>,
}

impl LeelaNetwork {
    /// `[B, 64, 112]` planes to `[B, 64, C]`.
    pub fn tower(&self, planes: Tensor<3>, ctx: &ForwardContext) -> Tensor<3> {
        let mut x = self.stem.forward(planes, RELU, ctx);
        for Block { first, second, squeeze, excite } in &self.blocks {
            let y = second.forward(first.forward(x.clone(), RELU, ctx), Activation::Identity, ctx);
            let squeezed = relu(ops::linear(ops::mean_of_squares(y.clone()), squeeze, ctx));
            x = ops::excite(y, ops::linear(squeezed, excite, ctx), x);
        }
        x
    }

    /// `[B, 64 × 80]` logits: for each origin, a plane for each way to leave it.
    pub fn policy(&self, tower: Tensor<3>, ctx: &ForwardContext) -> Tensor<2> {
        self.policy.forward(self.policy_hidden.forward(tower, RELU, ctx), Activation::Identity, ctx).flatten(1, 2)
    }

    /// `[B, 3]` logits of the mover's win, draw and loss.
    pub fn value(&self, tower: Tensor<3>, ctx: &ForwardContext) -> Tensor<2> {
        let squares = relu(ops::linear(tower, &self.value_squares, ctx)).swap_dims(1, 2).flatten::<2>(1, 2);
        ops::linear(relu(ops::linear(squares, &self.value_hidden, ctx)), &self.value, ctx)
    }

    pub fn channels(&self) -> usize {
        self.stem.bias.dims()[0]
    }

    /// Named as the fields are.
    pub fn weights(&self) -> Weights {
        let Self { stem, policy_hidden, policy, value_squares, value_hidden, value, .. } = self;
        let mut all = Weights::default();
        for (name, conv) in [("stem", stem), ("policy_hidden", policy_hidden), ("policy", policy)] {
            all.nest(name, conv.weights());
        }
        for (name, linear) in [("value_squares", value_squares), ("value_hidden", value_hidden), ("value", value)] {
            all.nest(name, Weights::of(linear));
        }
        for (number, Block { first, second, squeeze, excite }) in self.blocks.iter().enumerate() {
            let parts = [first.weights(), second.weights(), Weights::of(squeeze), Weights::of(excite)];
            for (name, part) in ["first", "second", "squeeze", "excite"].into_iter().zip(parts) {
                all.nest(&format!("blocks.{number}.{name}"), part);
            }
        }
        all
    }

    pub fn load(path: &Path, device: &Device) -> Result<Self, StoredError> {
        let (layers, checksum) = file::read(path)?;
        Self::build(&layers, checksum, device).map_err(|problem| FORMAT.unreadable(path, problem))
    }

    /// The file stores no shapes. Each layer's bias gives its width, which the next must fit.
    fn build(layers: &Layers, checksum: String, device: &Device) -> Result<Self, String> {
        let width = |layer: &Linear| layer.weight.dims()[1];
        let dense = |weight: &Numbers, bias: &Numbers, inputs, outputs| {
            linear((weight.values(), bias.values()), inputs, outputs, device)
        };
        let stem = Conv::new(&layers.stem, LeelaPlanes::COUNT, None, device)?;
        let [channels] = stem.bias.dims();
        let conv = |layer: &Convolution, outputs| Conv::new(layer, channels, Some(outputs), device);
        let block = |bytes: &Vec<u8>| {
            let file::Block { first, second, gate } = Message::decode(&**bytes).map_err(|error| error.to_string())?;
            let squeeze = dense(&gate.squeeze_weight, &gate.squeeze_bias, channels, None)?;
            let excite = dense(&gate.excite_weight, &gate.excite_bias, width(&squeeze), Some(2 * channels))?;
            Ok(Block { first: conv(&first, channels)?, second: conv(&second, channels)?, squeeze, excite })
        };
        let value_squares = linear(layers.value_squares.folded()?, channels, None, device)?;
        let value_hidden =
            dense(&layers.value_hidden_weight, &layers.value_hidden_bias, 64 * width(&value_squares), None)?;
        Ok(Self {
            blocks: layers.blocks.iter().map(block).collect::<Result<_, String>>()?,
            policy_hidden: conv(&layers.policy_hidden, channels)?,
            policy: conv(&layers.policy, POLICY_PLANES)?,
            value: dense(&layers.value_weight, &layers.value_bias, width(&value_hidden), Some(3))?,
            stem,
            value_squares,
            value_hidden,
            checksum,
        })
    }
}

impl Conv {
    fn new(layer: &Convolution, inputs: usize, outputs: Option<usize>, device: &Device) -> Result<Self, String> {
        let (weight, bias) = layer.folded()?;
        let outputs = checked(&weight, &bias, 9 * inputs, outputs)?;
        let weight = Param::from_tensor(floats(weight, [outputs, inputs, 3, 3], device));
        Ok(Self { weight, bias: floats(bias, [outputs], device) })
    }

    fn weights(&self) -> Weights {
        let weight = Array { shape: self.weight.dims().into(), values: to_host(self.weight.val()) };
        Weights([("weight".into(), weight), ("bias".into(), Array::vector(to_host(self.bias.clone())))].into())
    }

    fn forward(&self, x: Tensor<3>, activation: Activation, ctx: &ForwardContext) -> Tensor<3> {
        if let Some(packed_weights) = &ctx.packed_weights {
            let pack = || FoldedConv::with_bias(self.weight.val(), self.bias.clone());
            return packed_weights.convolutions.get(self.weight.id, pack).forward(x, None, activation);
        }
        let y = Precision::F32.of(ops::conv3x3(x, self.weight.val(), ctx)) + self.bias.clone().unsqueeze();
        if matches!(activation, Activation::Identity) { y } else { relu(y) }
    }
}

fn linear(
    (weight, bias): (Vec<f32>, Vec<f32>),
    inputs: usize,
    outputs: Option<usize>,
    device: &Device,
) -> Result<Linear, String> {
    let outputs = checked(&weight, &bias, inputs, outputs)?;
    let weight = Param::from_tensor(floats(weight, [outputs, inputs], device).transpose());
    Ok(Linear { weight, bias: Some(Param::from_tensor(floats(bias, [outputs], device))) })
}

/// The number of outputs, if a layer's parts fit each other.
fn checked(weight: &[f32], bias: &[f32], inputs: usize, outputs: Option<usize>) -> Result<usize, String> {
    let outputs = outputs.unwrap_or(bias.len().max(1));
    if bias.len() != outputs || weight.len() != outputs * inputs {
        return Err(format!("a layer of {inputs} by {outputs} has {} weights and {} biases", weight.len(), bias.len()));
    }
    match weight.iter().chain(bias).all(|value| value.is_finite()) {
        true => Ok(outputs),
        false => Err("a weight is not finite".into()),
    }
}
