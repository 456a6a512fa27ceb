//! The network that weighs a memory's [`Evidence`]. Shapes: N moves, P pairs, H heads, G groupings.
//!
//! Each head lets a move attend to remembered moves, and sums how often they were played and how often expected.
//! With the counts by class, that gives H + G ratios of the two. A move's logit changes by a weighted sum of their
//! logarithms. So with no history, or a player who does just what is expected, nothing changes.

use burn::module::{Module, Param};
use burn::nn::Linear;
use burn::tensor::activation::{relu, sigmoid};
use burn::tensor::{Device, IndexingUpdateOp, Tensor};
use playlike_nn::tensors::{floats, rectangular, row_numbers};
use playlike_nn::{ForwardContext, Initialiser, ops};

use super::classes::GROUPINGS;
use super::evidence::{Evidence, MOVE_FEATURES, PAIR_FEATURES};

const HEADS: usize = 4;
const COUNTS: usize = HEADS + GROUPINGS;
/// The heads, and the exact position, are also read as an opening book.
const BOOKS: usize = HEADS + 1;
const PAIR_HIDDEN: usize = 16;
const GATE_HIDDEN: usize = 48;

#[derive(Module, Debug)]
pub struct MemoryNetwork {
    likeness: Linear,
    likeness_hidden: Linear,
    likeness_output: Linear,
    /// `[1, H + G]`: the logarithms of the pseudo-counts.
    pseudo_counts: Param<Tensor<2>>,
    gate_hidden: Linear,
    gates: Linear,
}

impl MemoryNetwork {
    /// It starts as a rule of thumb: heads from broad to narrow, and a little weight on every ratio.
    pub fn new(init: &mut Initialiser) -> Self {
        let device = init.device().clone();
        let row = |values: Vec<f32>| Param::from_tensor(floats(values.clone(), [values.len()], &device));
        let matrix = |values, shape: [usize; 2]| Param::from_tensor(floats(values, shape, &device));
        let mut falloff = [-0.2, -0.5, -1.0, -2.0].repeat(4);
        falloff.resize(PAIR_FEATURES * HEADS, 0.0);
        let gates = [&[0.1; HEADS + 1][..], &[0.03; GROUPINGS - 1], &[0.02; HEADS], &[0.5]].concat();
        Self {
            likeness: Linear {
                weight: matrix(falloff, [PAIR_FEATURES, HEADS]),
                bias: Some(row(vec![0.0, 1.0, 2.0, 2.0])),
            },
            likeness_hidden: init.linear(PAIR_FEATURES, PAIR_HIDDEN),
            likeness_output: init.projection(PAIR_HIDDEN, HEADS),
            pseudo_counts: matrix([&[0.0; BOOKS][..], &[1.5; COUNTS - BOOKS]].concat(), [1, COUNTS]),
            gate_hidden: init.linear(2 * COUNTS + BOOKS + MOVE_FEATURES, GATE_HIDDEN),
            gates: Linear { bias: Some(row(gates)), ..init.zeros(GATE_HIDDEN, COUNTS + BOOKS) },
        }
    }

    /// `[N]`: what is added to the logit of each move that is weighed. There must be one at least.
    pub(super) fn corrections(&self, evidence: &Evidence) -> Tensor<1> {
        let (moves, device, ctx) = (evidence.places.len(), &Device::flex(), &ForwardContext::inference());
        let table = |values: &Vec<f32>| floats(values.clone(), [moves, values.len() / moves], device);
        let attended = self.attend(evidence);
        let [played, expected] = [0, 1].map(|side| {
            Tensor::cat(vec![attended.clone().narrow(1, side * HEADS, HEADS), table(&evidence.counts[side])], 1)
        }); // [N, H + G]

        // A gamma prior on the ratio of played to expected, centred on 1.
        let pseudo_counts = self.pseudo_counts.val().exp();
        let ratios = ((played.clone() + pseudo_counts.clone()) / (expected.clone() + pseudo_counts)).log();
        // A book adds counts to the probability, and so can lift a move that the network all but rules out.
        let prior = table(&evidence.probabilities) * 2.0 + 0.01;
        let [played_here, expected_here] =
            [played, expected.clone()].map(|each| each.narrow(1, 0, BOOKS) + prior.clone());
        let ratios = Tensor::cat(vec![ratios, (played_here / expected_here).log()], 1);

        let amounts = expected.clamp_max(400.0).log1p() / 2.0;
        let inputs = Tensor::cat(vec![ratios.clone(), amounts, table(&evidence.moves)], 1);
        let gates = ops::linear(relu(ops::linear(inputs, &self.gate_hidden, ctx)), &self.gates, ctx);
        (gates * ratios).sum_dim(1).squeeze_dim(1)
    }

    /// `[N, 2H]`: each head's sum of played, and then of expected.
    fn attend(&self, evidence: &Evidence) -> Tensor<2> {
        let (pairs, device, ctx) = (evidence.owners.len(), &Device::flex(), &ForwardContext::inference());
        let sums = Tensor::zeros([evidence.places.len(), 2 * HEADS], device);
        if pairs == 0 {
            return sums;
        }
        let features: Tensor<2> = floats(evidence.pairs.clone(), [pairs, PAIR_FEATURES], device);
        let hidden = relu(ops::linear(features.clone(), &self.likeness_hidden, ctx));
        let weights =
            sigmoid(ops::linear(hidden, &self.likeness_output, ctx) + ops::linear(features, &self.likeness, ctx));
        let weighted =
            evidence.values.iter().map(|values| weights.clone() * floats(values.clone(), [pairs, 1], device));
        sums.select_assign(
            0,
            row_numbers(&evidence.owners, device),
            Tensor::cat(weighted.collect(), 1),
            IndexingUpdateOp::Add,
        )
    }

    /// `[positions, most options]` corrected logits, and how many options each position has.
    pub fn logits(&self, evidence: &Evidence) -> (Tensor<2>, Vec<usize>) {
        let (device, counts) = (&Device::flex(), Vec::from_iter(evidence.logits.iter().map(Vec::len)));
        let shape @ [positions, width] = [counts.len(), counts.iter().copied().max().unwrap_or(0)];
        let plain: Tensor<1> = floats(rectangular(&evidence.logits, width), [positions * width], device);
        let places = Vec::from_iter(evidence.places.iter().map(|[position, option]| position * width + option));
        let corrected =
            plain.select_assign(0, row_numbers(&places, device), self.corrections(evidence), IndexingUpdateOp::Add);
        (corrected.reshape(shape), counts)
    }
}
