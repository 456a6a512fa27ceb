//! The memory of a model without a trained one: boards are alike by how few of their squares differ.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use playlike_chess::shakmaty::{Chess, Color, Move, Position};
use playlike_chess::{Decision, Prediction};
use playlike_nn::Array;
use serde::{Deserialize, Serialize};

use super::board::Board;

/// Of the moves that the network expected, so many are kept. The rest have next to no probability.
const EXPECTED_KEPT: usize = 6;
/// These moves are remembered apart. All of their boards look alike, and a repertoire's strong evidence
/// would otherwise spill into the middlegame.
const FIRST_MOVES: u32 = 5;
const ROW: usize = Board::PARTS + 1 + 2 * EXPECTED_KEPT;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MemoryConfig {
    /// A position counts 1/e as much for every so many squares that differ.
    #[serde(rename = "reach")]
    pub bandwidth: f64,
    /// How many times the player must have met a position before their record there outweighs the network.
    #[serde(rename = "doubt")]
    pub pseudo_count: f64,
    /// In a position that the player has met before, their moves there count once each, and all else this much.
    /// Player files of version 1 have no such book.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub book_prior: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct KnnMemory {
    config: MemoryConfig,
    records: Vec<Record>,
    /// For each move, the records that bear on it.
    evidence: HashMap<MoveKey, Vec<Evidence>>,
}

#[derive(Clone, Debug, PartialEq)]
struct Record {
    board: Board,
    played: MoveKey,
    expected: [(MoveKey, f32); EXPECTED_KEPT],
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Evidence {
    board: Board,
    played: f32,
    expected: f32,
}

/// The side, the piece, its two squares, what it promotes to, and whether the game is in its first moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct MoveKey(u32);

/// Unlike the learned memory, this one does not turn the board for Black.
fn board_of(position: &Chess) -> Board {
    Board::seen_by(Color::White, position.board())
}

impl MoveKey {
    fn of(played: Move, position: &Chess) -> Self {
        let from = played.from().map_or(0, u32::from);
        let pieces = 8 * u32::from(played.role()) + played.promotion().map_or(0, u32::from);
        let when = 2 * u32::from(position.fullmoves().get() <= FIRST_MOVES) + u32::from(position.turn().is_white());
        Self(((4 * pieces + when) * 64 + from) * 64 + u32::from(played.to()))
    }
}

impl KnnMemory {
    /// `predictions` are of the model that the memory will correct.
    pub fn learn(config: MemoryConfig, decisions: &[Decision], predictions: &[Prediction]) -> Self {
        let record = |(Decision { situation, played, .. }, prediction): (&Decision, &Prediction)| {
            let (position, mut expected) = (&situation.position, [Default::default(); EXPECTED_KEPT]);
            for (kept, &(legal, probability)) in expected.iter_mut().zip(&prediction.moves) {
                *kept = (MoveKey::of(legal, position), probability as f32);
            }
            Record { board: board_of(position), played: MoveKey::of(*played, position), expected }
        };
        Self::of_records(config, decisions.iter().zip(predictions).map(record).collect())
    }

    fn of_records(config: MemoryConfig, records: Vec<Record>) -> Self {
        let mut evidence: HashMap<_, Vec<_>> = HashMap::new();
        for &Record { board, played, expected } in &records {
            evidence.entry(played).or_default().push(Evidence { board, played: 1.0, expected: 0.0 });
            for (key, expected) in expected {
                evidence.entry(key).or_default().push(Evidence { board, played: 0.0, expected });
            }
        }
        Self { config, records, evidence }
    }

    pub fn config(&self) -> MemoryConfig {
        self.config
    }

    pub fn positions(&self) -> usize {
        self.records.len()
    }

    pub(super) fn correct(&self, position: &Chess, prediction: Prediction) -> Prediction {
        let board = board_of(position);
        let likeness: [f64; 65] = std::array::from_fn(|differing| (-(differing as f64) / self.config.bandwidth).exp());
        let corrected = |(legal, probability): (Move, f64)| {
            // A gamma prior on the ratio of played to expected, centred on 1.
            let (mut played, mut expected) = (self.config.pseudo_count, self.config.pseudo_count);
            let mut played_here = 0.0;
            for each in self.evidence.get(&MoveKey::of(legal, position)).into_iter().flatten() {
                let differing = board.changes(each.board).count_ones() as usize;
                played += likeness[differing] * f64::from(each.played);
                expected += likeness[differing] * f64::from(each.expected);
                played_here += if differing == 0 { f64::from(each.played) } else { 0.0 };
            }
            (legal, probability * played / expected, played_here)
        };
        let moves = Vec::from_iter(prediction.moves.into_iter().map(corrected));
        let total: f64 = moves.iter().map(|&(_, weight, _)| weight).sum();
        let per_count = self.config.book_prior.map_or(0.0, |prior| total / prior);
        let logits = moves.into_iter().map(|(legal, weight, count)| (legal, (weight + per_count * count).ln()));
        Prediction::from_logits(logits.collect(), prediction.score).with_draw(prediction.draw)
    }

    /// A row for each position: the board, the move played, and each expected move with its probability.
    pub(crate) fn to_array(&self) -> Array {
        let row = |Record { board, played, expected }: &Record| {
            let expected = expected.map(|(key, probability)| [key.0 as f32, probability]);
            board.to_parts().chain([played.0 as f32]).chain(expected.into_iter().flatten())
        };
        Array { shape: vec![self.records.len(), ROW], values: self.records.iter().flat_map(row).collect() }
    }

    pub(crate) fn from_array(config: MemoryConfig, array: &Array) -> Option<Self> {
        let record = |row: &[f32; ROW]| {
            let expected = |place: usize| &row[Board::PARTS + 1 + 2 * place..];
            Record {
                board: Board::from_parts(row),
                played: MoveKey(row[Board::PARTS] as u32),
                expected: std::array::from_fn(|place| (MoveKey(expected(place)[0] as u32), expected(place)[1])),
            }
        };
        let is_sound = config.is_sound() && array.values.iter().all(|value| (0.0..f32::MAX).contains(value));
        let records = array.values.as_chunks().0.iter().map(record);
        (is_sound && matches!(array.shape[..], [_, ROW])).then(|| Self::of_records(config, records.collect()))
    }
}

impl MemoryConfig {
    /// Of each setting.
    pub const RANGE: RangeInclusive<f64> = 1e-6..=1e6;

    fn is_sound(self) -> bool {
        [self.bandwidth, self.pseudo_count, self.book_prior.unwrap_or(1.0)]
            .iter()
            .all(|value| Self::RANGE.contains(value))
    }
}
