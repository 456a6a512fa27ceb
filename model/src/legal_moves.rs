//! A situation's legal moves, with all that is known of them before anything is learned.

use std::sync::Arc;

use burn::tensor::{Device, Tensor};
use playlike_chess::{MoveIndex, PositionFeatures, Situation};
use playlike_nn::tensors;
use playlike_nn::tensors::{floats, row_numbers};

use crate::backbone::BasePrediction;
use crate::{Architecture, Tokenisation, inputs};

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
        let PositionFeatures { context, moves } = PositionFeatures::of(situation);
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
}

/// Some lists of moves on the device, in the parts that an architecture reads.
#[derive(Clone)]
pub(crate) struct LegalMoveBatch {
    pub moves: Option<MoveBatch>,
    /// The backbone's `[B, classes]` logits and `[B]` value.
    pub base: Option<(Tensor<2>, Tensor<1>)>,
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
            base: architecture
                .backbone()
                .predicts
                .then(|| base_outputs(legal_moves, if by_squares { slots } else { MoveIndex::COUNT }, device)),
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

fn base_outputs(legal_moves: &[Arc<LegalMoveFeatures>], classes: usize, device: &Device) -> (Tensor<2>, Tensor<1>) {
    let mut logits = vec![0.0; legal_moves.len() * classes];
    for (row, legal_moves) in logits.chunks_mut(classes).zip(legal_moves) {
        legal_moves.classes.iter().zip(&legal_moves.base_logits).for_each(|(&class, &logit)| row[class] = logit);
    }
    let values = legal_moves.iter().map(|legal_moves| legal_moves.base_value).collect();
    (floats(logits, [legal_moves.len(), classes], device), floats(values, [legal_moves.len()], device))
}
