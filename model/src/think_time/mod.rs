//! Predicting how long a move takes, from the clocks, the policy, the move and the person.

mod features;
mod pace;

use burn::module::Module;
use burn::nn::Linear;
use burn::tensor::activation::softmax;
use burn::tensor::{Device, Tensor};
use playlike_chess::shakmaty::Move;
use playlike_chess::{Prediction, Situation, ThinkTime};
use playlike_nn::tensors::{floats, to_host};
use playlike_nn::{ForwardContext, Initialiser, ops};

pub use self::features::{THINK_FEATURES, think_features};
pub use self::pace::Pace;

const HIDDEN: usize = 96;

#[derive(Module, Debug)]
pub struct ThinkTimeHead {
    first: Linear,
    second: Linear,
    bins: Linear,
}

impl ThinkTimeHead {
    pub fn new(init: &mut Initialiser) -> Self {
        Self {
            first: init.linear(THINK_FEATURES, HIDDEN),
            second: init.linear(HIDDEN, HIDDEN),
            bins: init.linear(HIDDEN, ThinkTime::BINS),
        }
    }

    /// `[moves, bins]` logits, for one move at least.
    pub fn logits(&self, features: &[[f32; THINK_FEATURES]]) -> Tensor<2> {
        let (x, ctx) = (
            floats(features.concat(), [features.len(), THINK_FEATURES], &Device::flex()),
            &ForwardContext::inference(),
        );
        let x = ops::gelu(ops::linear(x, &self.first, ctx), None);
        ops::linear(ops::gelu(ops::linear(x.clone(), &self.second, ctx), None) + x, &self.bins, ctx)
    }

    /// For each of some legal `moves`. `None` if the situation tells neither the clock nor the time control.
    pub(crate) fn predict(
        &self,
        situation: &Situation,
        prediction: &Prediction,
        moves: &[Move],
        pace: Option<&Pace>,
    ) -> Option<Vec<ThinkTime>> {
        let is_timed = situation.clock.is_some() || situation.conditions.time_control.is_some();
        (is_timed && !moves.is_empty()).then(|| {
            let logits = self.logits(&think_features(situation, prediction, moves, pace));
            to_host(softmax(logits, 1)).as_chunks().0.iter().copied().map(ThinkTime).collect()
        })
    }
}
