//! The three outputs, each read from the `[B, D]` summary of a position.

use burn::module::Module;
use burn::nn::Linear;
use burn::tensor::Tensor;
use burn::tensor::activation::relu;
use playlike_chess::{MoveIndex, SideInfo};

use crate::layers::Init;
use crate::{Architecture, Pass, Tokenisation, ops};

#[derive(Module, Debug)]
pub struct Heads {
    /// A network that scores the legal moves one by one has neither of these.
    policy: Option<Linear>,
    side_info: Option<Linear>,
    value_hidden: Linear,
    value: Linear,
}

impl Heads {
    pub(crate) fn new(architecture: &Architecture, init: &mut Init) -> Self {
        let (width, value_hidden) = (architecture.transformer.width.get(), architecture.value_hidden.get());
        let by_channels = architecture.tokens == Tokenisation::Channels;
        // On top of Maia-1, a head starts by changing nothing.
        let last = |init: &mut Init, inputs, outputs| match architecture.is_on_maia1() {
            true => init.zeros(inputs, outputs),
            false => init.linear(inputs, outputs),
        };
        Self {
            policy: by_channels.then(|| last(init, width, MoveIndex::COUNT)),
            side_info: by_channels.then(|| init.linear(width, SideInfo::COUNT)),
            value_hidden: init.linear(width, value_hidden),
            value: last(init, value_hidden, 1),
        }
    }

    /// `[B, 1880]` logits, of legal and illegal moves alike.
    pub(super) fn policy(&self, summary: Tensor<2>, pass: &Pass) -> Tensor<2> {
        ops::linear(summary, self.policy.as_ref().expect("a network has one policy or the other"), pass)
    }

    /// `[B, 2021]` logits.
    pub fn side_info(&self, summary: Tensor<2>, pass: &Pass) -> Option<Tensor<2>> {
        self.side_info.as_ref().map(|layer| ops::linear(summary, layer, pass))
    }

    /// `[B]`: the mover's expected result, from about -1 to 1.
    pub(super) fn value(&self, summary: Tensor<2>, pass: &Pass) -> Tensor<1> {
        let hidden = pass.drop(relu(ops::linear(summary, &self.value_hidden, pass)));
        ops::linear_to_one(hidden, &self.value, pass)
    }
}
