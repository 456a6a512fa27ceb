//! One move by one person: the unit that playlike learns from and is scored on.

use std::fmt;

use serde::{Deserialize, Serialize};
use shakmaty::{Move, Position};

use crate::{Clock, MoveIndex, Rating, Situation};

/// A hash of a game's players, date and moves: the same in every file that holds the game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct GameId(pub u64);

impl fmt::Display for GameId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// A situation from a game, and what the player did in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    pub situation: Situation,
    pub played: Move,
    /// How long the move took, where the clocks and the increment tell.
    pub think_time: Option<Clock>,
    /// How the game ended for the mover: 1, 0 or -1. `None` if it was not finished.
    pub outcome: Option<i8>,
    pub game: GameId,
    /// Plies played before this one.
    pub ply: u16,
}

/// Some decisions, and who made each.
#[derive(Default)]
pub struct Attributed {
    pub players: Vec<String>,
    pub decisions: Vec<Decision>,
}

impl Decision {
    /// So many plies of a game are mostly memory, and the papers leave them out.
    pub const FIRST_PLIES: u16 = 10;

    pub fn move_index(&self) -> MoveIndex {
        MoveIndex::encode(self.played, self.situation.position.turn())
    }

    /// The mover's mean rating over `decisions`.
    pub fn mean_rating(decisions: &[Self]) -> Rating {
        let sum = decisions.iter().map(|each| u64::from(each.situation.rating.0)).sum();
        Rating::mean(sum, decisions.len() as u64)
    }
}
