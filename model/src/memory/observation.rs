//! A position as the learned memory sees it: from the mover's side, with what the network expected there.

use playlike_chess::shakmaty::{Move, Position};
use playlike_chess::{Decision, MoveTraits, PositionFeatures, Prediction, Situation, mirrored_squares};
use rayon::prelude::*;

use super::board::Board;

/// Of the moves that the network expected, so many are remembered. The rest have next to no probability.
const EXPECTED_KEPT: usize = 8;
/// The ply, the game, the last two moves, and the place of the move played.
const SCALARS: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    pub(super) board: Board,
    pub(super) ply: u16,
    /// Its game's number in the history, oldest first.
    pub game: u32,
    /// The opponent's last move, and the mover's own.
    pub(super) recent: [MoveKey; 2],
    /// Likeliest first.
    pub(super) options: Vec<Choice>,
    /// A place among `options`. 0 where nothing has been played yet.
    pub played: usize,
}

/// A legal move.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Choice {
    pub key: MoveKey,
    pub traits: MoveTraits,
    pub probability: f32,
}

/// What is captured, the piece, and its two squares. 0 is no move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct MoveKey(pub u32);

impl MoveKey {
    pub const ARRIVALS: usize = 8 * 64;

    fn of(played: Move, situation: &Situation) -> Self {
        let [from, to] = mirrored_squares(played, situation.position.turn()).map(u32::from);
        Self(((played.capture().map_or(0, u32::from) * 64 + from) * 8 + u32::from(played.role())) * 64 + to)
    }

    pub fn to(self) -> u32 {
        self.0 % 64
    }

    pub fn role(self) -> u32 {
        self.0 / 64 % 8
    }

    /// The piece and its target.
    pub fn arrival(self) -> u32 {
        self.0 % 512
    }

    pub fn from(self) -> u32 {
        self.0 / 512 % 64
    }

    /// The piece and both squares.
    pub fn path(self) -> u32 {
        self.0 % (64 * 512)
    }

    pub fn captured(self) -> u32 {
        self.0 / (64 * 512)
    }
}

impl Observation {
    /// The length of [`Self::to_row`].
    pub(super) const ROW: usize = Board::PARTS + SCALARS + 3 * (EXPECTED_KEPT + 1);

    /// Its options are in the order of `prediction`.
    pub(super) fn of(situation: &Situation, prediction: &Prediction) -> Self {
        let (position, features) = (&situation.position, PositionFeatures::of(situation));
        let legal = position.legal_moves();
        let choice = |&(played, probability): &(Move, f64)| {
            let place = legal.iter().position(|&each| each == played).expect("a prediction has legal moves");
            let traits = MoveTraits::of(&features.moves[place]);
            Choice { key: MoveKey::of(played, situation), traits, probability: probability as f32 }
        };
        let recent = |ago| situation.past.move_before(ago).map(|each| MoveKey::of(each, situation)).unwrap_or_default();
        Self {
            board: Board::seen_by(situation.position.turn(), situation.position.board()),
            ply: situation.ply(),
            game: 0,
            recent: [1, 2].map(recent),
            options: prediction.moves.iter().map(choice).collect(),
            played: 0,
        }
    }

    /// Of decisions in the order that they were made, each with its prediction.
    pub fn of_history(decisions: &[Decision], predictions: &[Prediction]) -> Vec<Self> {
        let games = decisions.chunk_by(|a, b| a.game == b.game).zip(0..);
        let games = Vec::from_iter(games.flat_map(|(own, game)| std::iter::repeat_n(game, own.len())));
        let observe = |((decision, prediction), game): ((&Decision, &Prediction), u32)| {
            let played = prediction.moves.iter().position(|&(each, _)| each == decision.played);
            Self { game, played: played.expect("the move is legal"), ..Self::of(&decision.situation, prediction) }
        };
        decisions.par_iter().zip(predictions).zip(games).map(observe).collect()
    }

    pub fn ply(&self) -> u16 {
        self.ply
    }

    /// The negative log-likelihood of the move played.
    pub fn nll(&self) -> f32 {
        -self.options[self.played].probability.max(f32::MIN_POSITIVE).ln()
    }

    /// The options that a memory keeps, each with whether it was played.
    pub(super) fn remembered(&self) -> impl Iterator<Item = (Choice, bool)> {
        let places =
            (0..self.options.len().min(EXPECTED_KEPT)).chain((self.played >= EXPECTED_KEPT).then_some(self.played));
        places.map(|place| (self.options[place], place == self.played))
    }

    /// With only those options.
    pub(super) fn shortened(self) -> Self {
        let options = self.remembered().map(|(choice, _)| choice).collect();
        Self { options, played: self.played.min(EXPECTED_KEPT), ..self }
    }

    /// Of one that is shortened.
    pub(super) fn to_row(&self) -> Vec<f32> {
        let scalars = [self.ply.into(), self.game, self.recent[0].0, self.recent[1].0, self.played as u32];
        let options = self.options.iter().flat_map(|each| [each.key.0 as f32, each.traits.0.into(), each.probability]);
        let mut row = Vec::from_iter(self.board.to_parts().chain(scalars.map(|each| each as f32)).chain(options));
        row.resize(Self::ROW, 0.0);
        row
    }

    pub(super) fn from_row(row: &[f32; Self::ROW]) -> Option<Self> {
        let (&[ply, game, theirs, own, played], options) = row[Board::PARTS..].split_first_chunk()?;
        let choice = |&[key, traits, probability]: &[f32; 3]| {
            (key > 0.0).then_some(Choice { key: MoveKey(key as u32), traits: MoveTraits(traits as u16), probability })
        };
        let options = Vec::from_iter(options.as_chunks().0.iter().map_while(choice));
        let is_sound = row.iter().all(|value| (0.0..f32::MAX).contains(value))
            && options.iter().all(|each| each.probability <= 1.0)
            && (played as usize) < options.len();
        is_sound.then(|| Self {
            board: Board::from_parts(row),
            ply: ply as u16,
            game: game as u32,
            recent: [theirs, own].map(|key| MoveKey(key as u32)),
            options,
            played: played as usize,
        })
    }
}
