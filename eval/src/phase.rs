//! The phases of a game, by a rule that needs only the position and its ply.

use std::fmt;

use playlike_chess::Decision;
use playlike_chess::shakmaty::Position;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    #[serde(rename = "first-plies")]
    FirstPlies,
    Opening,
    Middlegame,
    Endgame,
}

impl Phase {
    pub const ALL: [Self; 4] = [Self::FirstPlies, Self::Opening, Self::Middlegame, Self::Endgame];
    /// The opening ends after this many plies, unless an endgame comes first.
    pub const OPENING_PLIES: u16 = 20;
    /// The most queens, rooks, bishops and knights, of both sides together, that an endgame has.
    pub const ENDGAME_PIECES: usize = 6;

    pub fn of(decision: &Decision) -> Self {
        let board = decision.situation.position.board();
        let pieces = board.occupied() & !board.pawns() & !board.kings();
        if decision.ply < Decision::FIRST_PLIES {
            Self::FirstPlies
        } else if pieces.count() <= Self::ENDGAME_PIECES {
            Self::Endgame
        } else if decision.ply < Self::OPENING_PLIES {
            Self::Opening
        } else {
            Self::Middlegame
        }
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
