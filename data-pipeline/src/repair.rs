//! What had to be put right, or worked out, to read a game.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Repair {
    PieceLetters,
    MoveNumbers,
    Brackets,
    Result,
    LastMove,
    Rating,
    Clocks,
    TimeControl,
    Date,
}

impl Repair {
    pub fn meaning(self) -> &'static str {
        match self {
            Self::PieceLetters => "the moves are in another language or letter case, and replay in one way only",
            Self::MoveNumbers => "a move's number is misspelt or wrong, and no move is missing",
            Self::Brackets => "comments are nested, or a closing bracket has no opening one",
            Self::Result => "the result is misspelt, in words, in a comment, or only in its tag",
            Self::LastMove => "a pass, or a sensor board's signal of the result, follows the last move and is left out",
            Self::Rating => "a rating comes from the name or from another tag than WhiteElo and BlackElo",
            Self::Clocks => "clocks are worked out from times spent, bare times, or hours and minutes",
            Self::TimeControl => "the time control is in minutes",
            Self::Date => "UTCDate is when the game was imported, so Date is used",
        }
    }
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
