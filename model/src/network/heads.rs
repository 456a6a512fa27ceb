//! The three outputs, each read from the `[B, D]` summary of a position.

use burn::module::Module;
use burn::nn::Linear;
use burn::tensor::Tensor;
use burn::tensor::activation::relu;
use playlike_chess::{MoveIndex, SideInfo};
use playlike_nn::{ForwardContext, Initialiser, ops};

use crate::{Architecture, Tokenisation};

#[derive(Module, Debug)]
pub struct Heads {
    /// A network that scores the legal moves one by one has neither of these.
    policy: Option<Linear>,
    side_info: Option<Linear>,
    value_hidden: Linear,
    value: Linear,
}

impl Heads {
    pub(crate) fn new(architecture: &Architecture, init: &mut Initialiser) -> Self {
        let (width, value_hidden) = (architecture.transformer.width.get(), architecture.value_hidden.get());
        let by_channels = architecture.tokens == Tokenisation::Channels;
        // On top of a backbone that predicts, a head starts by changing nothing.
        let last = |init: &mut Initialiser, inputs, outputs| match architecture.backbone().predicts {
            true => init.zeros(inputs, outputs),
            false => init.linear(inputs, outputs),
        };
        let (context, values) = if architecture.wdl { (architecture.features_of_context(), 3) } else { (0, 1) };
        Self {
            policy: by_channels.then(|| last(init, width, MoveIndex::COUNT)),
            side_info: by_channels.then(|| init.linear(width, SideInfo::COUNT)),
            value_hidden: init.linear(width + context, value_hidden),
            value: last(init, value_hidden, values),
        }
    }

    /// `[B, 1880]` logits, of legal and illegal moves alike.
    pub(super) fn policy(&self, summary: Tensor<2>, ctx: &ForwardContext) -> Tensor<2> {
        ops::linear(summary, self.policy.as_ref().expect("a network has one policy or the other"), ctx)
    }

    /// `[B, 2021]` logits.
    pub fn side_info(&self, summary: Tensor<2>, ctx: &ForwardContext) -> Option<Tensor<2>> {
        self.side_info.as_ref().map(|layer| ops::linear(summary, layer, ctx))
    }

    /// `[B]`: the mover's expected result, from about -1 to 1.
    pub(super) fn value(&self, summary: Tensor<2>, ctx: &ForwardContext) -> Tensor<1> {
        ops::linear_to_one(self.hidden(summary, ctx), &self.value, ctx)
    }

    /// `[B, 3]` logits of the mover's win, draw and loss, from the summary beside the context features.
    pub(super) fn wdl(&self, situation: Tensor<2>, ctx: &ForwardContext) -> Tensor<2> {
        ops::linear(self.hidden(situation, ctx), &self.value, ctx)
    }

    fn hidden(&self, x: Tensor<2>, ctx: &ForwardContext) -> Tensor<2> {
        ops::dropout(relu(ops::linear(x, &self.value_hidden, ctx)), ctx.transformer_mask())
    }
}
