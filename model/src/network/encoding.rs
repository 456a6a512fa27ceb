//! The half of a network that is the same for every player.

use std::sync::Arc;

use burn::tensor::{Device, Tensor};
use playlike_chess::{MoveIndex, Situation};
use playlike_nn::tensors::{floats, to_host};
use playlike_nn::{ForwardContext, tensors};
use rayon::prelude::*;

use super::Network;
use crate::backbone::BackboneOutput;
use crate::legal_moves::{LegalMoveBatch, LegalMoveFeatures};
use crate::{Architecture, Tokenisation};

/// What a network makes of a batch of situations.
pub struct EncodedBatch {
    /// `[B, 64, C]`.
    pub squares: Tensor<3>,
    legal_moves: LegalMoves,
}

enum LegalMoves {
    /// Empty for the paper's architecture, which reads only the board.
    OnHost(Vec<Arc<LegalMoveFeatures>>),
    OnDevice(Box<LegalMoveBatch>),
}

/// One situation's part of some [`EncodedBatch`], on the host.
#[derive(Clone, Debug)]
pub struct Features {
    /// `[64, C]`.
    pub squares: Arc<[f32]>,
    legal_moves: Option<Arc<LegalMoveFeatures>>,
}

impl Features {
    pub(crate) fn draw(&self) -> Option<f64> {
        self.legal_moves.as_ref()?.draw.map(f64::from)
    }

    /// About how many numbers each of `all` takes in their [`EncodedBatch`], where lists of moves are padded to the longest.
    pub(crate) fn floats_when_gathered(all: &[Self], architecture: &Architecture, device: &Device) -> usize {
        let slots = LegalMoveBatch::slots(all.iter().filter_map(|each| each.legal_moves.as_deref()), device);
        architecture.feature_width()
            + match architecture.tokens {
                Tokenisation::Squares => slots * (architecture.features_of_a_move() + 1),
                Tokenisation::Channels => usize::from(architecture.backbone().predicts) * MoveIndex::COUNT,
            }
    }
}

impl EncodedBatch {
    /// Of the paper's architecture, from its tower's output.
    pub fn of_squares(squares: Tensor<3>) -> Self {
        Self { squares, legal_moves: LegalMoves::OnHost(Vec::new()) }
    }

    pub fn gather<'a>(features: impl Iterator<Item = &'a Features>, device: &Device) -> Self {
        let (boards, legal_moves): (Vec<&[f32]>, Vec<_>) =
            features.map(|each| (&*each.squares, each.legal_moves.clone())).unzip();
        let squares = floats(boards.concat(), [boards.len(), 64, boards[0].len() / 64], device);
        Self { squares, legal_moves: LegalMoves::OnHost(legal_moves.into_iter().flatten().collect()) }
    }

    pub(crate) fn scatter(self) -> Vec<Features> {
        let LegalMoves::OnHost(legal_moves) = self.legal_moves else {
            unreachable!("only the tower's own output is scattered")
        };
        let ([_, squares, channels], mut legal_moves) = (self.squares.dims(), legal_moves.into_iter());
        let features = |board: &[f32]| Features { squares: board.into(), legal_moves: legal_moves.next() };
        to_host(self.squares).chunks(squares * channels).map(features).collect()
    }

    pub(super) fn legal_moves(&self, architecture: &Architecture) -> LegalMoveBatch {
        match &self.legal_moves {
            LegalMoves::OnHost(legal_moves) => {
                LegalMoveBatch::new(legal_moves, architecture, &self.squares.device().without_autodiff())
            }
            LegalMoves::OnDevice(batch) => LegalMoveBatch::clone(batch),
        }
    }

    pub(crate) fn with_moves_on_device(self, architecture: &Architecture) -> Self {
        Self { legal_moves: LegalMoves::OnDevice(self.legal_moves(architecture).into()), ..self }
    }

    /// Those of some of the situations.
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let device = self.squares.device();
        let legal_moves = match &self.legal_moves {
            LegalMoves::OnHost(legal_moves) => {
                LegalMoves::OnHost(rows.iter().filter_map(|&row| legal_moves.get(row).cloned()).collect())
            }
            LegalMoves::OnDevice(batch) => LegalMoves::OnDevice(batch.select(rows, &device).into()),
        };
        Self { squares: self.squares.clone().select(0, tensors::row_numbers(rows, &device)), legal_moves }
    }
}

impl Network {
    pub fn encode(&self, situations: &[&Situation], ctx: &ForwardContext) -> EncodedBatch {
        let BackboneOutput { squares, predictions } = self.backbone().encode(situations, ctx);
        if self.architecture.reads_only_the_board() {
            return EncodedBatch::of_squares(squares);
        }
        let of_situation = |(row, situation): (usize, &&Situation)| {
            Arc::new(LegalMoveFeatures::new(situation, predictions.get(row), &self.architecture))
        };
        EncodedBatch {
            squares,
            legal_moves: LegalMoves::OnHost(situations.par_iter().enumerate().map(of_situation).collect()),
        }
    }

    /// `[B, 64, 18]` to `[B, 64, C]`, for an architecture that reads only the board.
    pub fn features(&self, planes: Tensor<3>, ctx: &ForwardContext) -> Tensor<3> {
        self.backbone().encode_planes(planes, ctx).expect("only a backbone that reads nothing else is given planes")
    }
}
