//! The three outputs, each read from the `[B, D]` summary of a position.

use burn::module::Module;
use burn::nn::Linear;
use burn::tensor::Tensor;
use burn::tensor::activation::relu;
use playlike_encoding::{MoveIndex, SideInfo};

use crate::layers::Init;
use crate::{Pass, ops};

#[derive(Module, Debug)]
pub struct Heads {
    policy: Linear,
    side_info: Linear,
    value_hidden: Linear,
    value: Linear,
}

impl Heads {
    pub(crate) fn new(width: usize, value_hidden: usize, init: &mut Init) -> Self {
        Self {
            policy: init.linear(width, MoveIndex::COUNT),
            side_info: init.linear(width, SideInfo::COUNT),
            value_hidden: init.linear(width, value_hidden),
            value: init.linear(value_hidden, 1),
        }
    }

    /// `[B, 1880]` logits, of legal and illegal moves alike.
    pub fn policy(&self, summary: Tensor<2>, pass: &Pass) -> Tensor<2> {
        ops::linear(summary, &self.policy, pass)
    }

    /// `[B, 2021]` logits.
    pub fn side_info(&self, summary: Tensor<2>, pass: &Pass) -> Tensor<2> {
        ops::linear(summary, &self.side_info, pass)
    }

    /// `[B]`: the mover's expected result, from about -1 to 1.
    pub fn value(&self, summary: Tensor<2>, pass: &Pass) -> Tensor<1> {
        let hidden = pass.drop(relu(ops::linear(summary, &self.value_hidden, pass)));
        // Written as a sum: with CUDA fusion, a matrix product of one column is reported to be
        // wrong after the first row (tracel-ai/burn#5122).
        let value = (hidden * self.value.weight.val().transpose()).sum_dim(1).squeeze_dim(1);
        self.value.bias.iter().fold(value, |value, bias| value + bias.val())
    }
}
