//! A situation's legal moves, with all that is known of them before anything is learned.

use std::sync::Arc;

use burn::tensor::{Device, Tensor};
use playlike_chess::{MoveIndex, PositionFeatures, Situation};
use playlike_nn::tensors;
use playlike_nn::tensors::{floats, row_numbers};

use crate::backbone::BasePrediction;
use crate::{Architecture, Tokenisation, inputs};

/// Added to a backbone's chance of each result. A clock can lose any position.
pub(crate) const LEAST_CHANCE: f32 = 0.005;

#[derive(Debug)]
pub struct LegalMoveFeatures {
    /// Each move's place among the policy's logits.
    classes: Vec<usize>,
    /// Each move's origin and target.
    squares: Vec<[u8; 2]>,
    /// `[L, features]`.
    features: Vec<f32>,
    context: Vec<f32>,
    /// What the network's own logits and value are added to: the backbone's, if it has any.
    base_logits: Vec<f32>,
    base_value: f32,
    pub(crate) draw: Option<f32>,
}

impl LegalMoveFeatures {
    pub(crate) fn new(situation: &Situation, base: Option<&BasePrediction>, architecture: &Architecture) -> Self {
        let plain = PositionFeatures::of(situation);
        let (context, moves) = (architecture.context(situation, &plain), plain.moves);
        let (nothing, added) = (BasePrediction::default(), architecture.backbone().move_features);
        let base = base.unwrap_or(&nothing);
        let mut features = Vec::with_capacity(moves.len() * architecture.features_of_a_move());
        for (place, each) in moves.iter().enumerate() {
            features.extend(each.values);
            features.extend(&base.move_features[place * added..][..added]);
        }
        Self {
            classes: architecture.classes(&situation.position),
            squares: moves.iter().map(|each| each.squares).collect(),
            features,
            context: [&context[..], &base.context_features].concat(),
            base_logits: base.logits.clone(),
            base_value: base.value,
            draw: base.draw,
        }
    }

    /// Of a win, a draw and a loss.
    fn base_result_logits(&self) -> [f32; 3] {
        let (lead, draw) = (self.base_value, self.draw.unwrap_or(0.0));
        [(1.0 + lead - draw) / 2.0, draw, (1.0 - lead - draw) / 2.0].map(|chance| (chance + LEAST_CHANCE).ln())
    }
}

/// Some lists of moves on the device, in the parts that an architecture reads.
#[derive(Clone)]
pub(crate) struct LegalMoveBatch {
    pub moves: Option<MoveBatch>,
    /// The backbone's `[B, classes]` logits, and its `[B, 1]` value or `[B, 3]` logits of the result.
    pub base: Option<(Tensor<2>, Tensor<2>)>,
}

/// Each position is padded to L moves.
#[derive(Clone)]
pub(crate) struct MoveBatch {
    /// `[B, L]`.
    pub squares: Vec<[u8; 2]>,
    /// `[B, L, features]`.
    pub features: Tensor<3>,
    /// `[B, context]`.
    pub context: Tensor<2>,
}

impl LegalMoveBatch {
    pub fn new(legal_moves: &[Arc<LegalMoveFeatures>], architecture: &Architecture, device: &Device) -> Self {
        let slots = Self::slots(legal_moves.iter().map(|legal_moves| &**legal_moves), device);
        let by_squares = architecture.tokens == Tokenisation::Squares;
        Self {
            moves: by_squares.then(|| MoveBatch::new(legal_moves, slots, architecture, device)),
            base: architecture.backbone().predicts.then(|| {
                base_outputs(legal_moves, if by_squares { slots } else { MoveIndex::COUNT }, architecture.wdl, device)
            }),
        }
    }

    pub fn slots<'a>(legal_moves: impl Iterator<Item = &'a LegalMoveFeatures>, device: &Device) -> usize {
        inputs::move_slots(legal_moves.map(|legal_moves| legal_moves.classes.len()), device)
    }

    pub fn select(&self, rows: &[usize], device: &Device) -> Self {
        let numbers = || row_numbers(rows, device);
        let of_moves = |MoveBatch { squares, features, context }: &MoveBatch| {
            let slots = features.dims()[1];
            MoveBatch {
                squares: rows.iter().flat_map(|row| &squares[row * slots..][..slots]).copied().collect(),
                features: features.clone().select(0, numbers()),
                context: context.clone().select(0, numbers()),
            }
        };
        Self {
            moves: self.moves.as_ref().map(of_moves),
            base: self.base.clone().map(|(logits, value)| (logits.select(0, numbers()), value.select(0, numbers()))),
        }
    }
}

impl MoveBatch {
    fn new(legal_moves: &[Arc<LegalMoveFeatures>], slots: usize, architecture: &Architecture, device: &Device) -> Self {
        let width = architecture.features_of_a_move();
        let features = tensors::rectangular(legal_moves.iter().map(|legal_moves| &legal_moves.features), slots * width);
        let context = tensors::rectangular(
            legal_moves.iter().map(|legal_moves| &legal_moves.context),
            architecture.features_of_context(),
        );
        Self {
            squares: tensors::rectangular(legal_moves.iter().map(|legal_moves| &legal_moves.squares), slots),
            features: floats(features, [legal_moves.len(), slots, width], device),
            context: floats(context, [legal_moves.len(), architecture.features_of_context()], device),
        }
    }
}

fn base_outputs(
    legal_moves: &[Arc<LegalMoveFeatures>],
    classes: usize,
    wdl: bool,
    device: &Device,
) -> (Tensor<2>, Tensor<2>) {
    let mut logits = vec![0.0; legal_moves.len() * classes];
    for (row, legal_moves) in logits.chunks_mut(classes).zip(legal_moves) {
        legal_moves.classes.iter().zip(&legal_moves.base_logits).for_each(|(&class, &logit)| row[class] = logit);
    }
    let (values, width) = match wdl {
        true => (legal_moves.iter().flat_map(|legal_moves| legal_moves.base_result_logits()).collect(), 3),
        false => (legal_moves.iter().map(|legal_moves| legal_moves.base_value).collect(), 1),
    };
    (floats(logits, [legal_moves.len(), classes], device), floats(values, [legal_moves.len(), width], device))
}
