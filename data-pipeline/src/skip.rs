//! Why a game is skipped.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SkipCause {
    Variant,
    SetUpPosition,
    Bot,
    NotRated,
    Speed,
    NoTimeControl,
    NoResult,
    NoRating,
    NoClocks,
    NoPositions,
    Duplicate,
    // From here on, the text is at fault.
    NoMoves,
    BadTag,
    BadClock,
    UnknownToken,
    IllegalMove,
    NullMove,
    MoveNumber,
    UnclosedComment,
    UnclosedVariation,
    CutShort,
    AfterResult,
    TooLong,
}

impl SkipCause {
    /// What the cause means, and what can be done about it.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Variant => "only standard chess is read",
            Self::SetUpPosition => "only games from the start position are read",
            Self::Bot => "a player is a bot",
            Self::NotRated => "not marked as rated; `--filter default` keeps these",
            Self::Speed => "another or an unknown speed; `--speed` chooses",
            Self::NoTimeControl => "no TimeControl tag; `--filter default` keeps these",
            Self::NoResult => "unfinished; `--filter default` keeps these",
            Self::NoRating => "WhiteElo or BlackElo is not a rating; `--assume-rating 1500` gives such players one",
            Self::NoClocks => "a move has no clock; `--filter default` keeps these",
            Self::NoPositions => "no move is late enough and has enough time left; see `--min-ply` and `--min-clock`",
            Self::Duplicate => "the same players and moves came before, at the same time as far as is known",
            Self::NoMoves => "tags without moves",
            Self::BadTag => "a tag must read [Name \"value\"], and have one value in a game",
            Self::BadClock => "a clock must read [%clk H:MM:SS]",
            Self::UnknownToken => "not a move, and no language's piece letters make the game legal; remarks need { }",
            Self::IllegalMove => "a move is illegal or ambiguous",
            Self::NullMove => "a player passes",
            Self::MoveNumber => "a move's number is out of step, so moves are missing",
            Self::UnclosedComment => "a `{` has no `}`",
            Self::UnclosedVariation => "a `(` has no `)`",
            Self::CutShort => {
                "the game ends in no result (1-0, 0-1, 1/2-1/2 or *), so it may have been cut off; \
                 `--keep-unterminated` keeps those whose moves are sound"
            }
            Self::AfterResult => "moves go on after a result",
            Self::TooLong => {
                "past a limit: 4 MiB or 20,000 plies for a game, 1 MiB for a comment, 64 KiB for a tag, \
                 255 characters for a name, or 1,000 nested variations"
            }
        }
    }

    /// Whether the text is at fault, as opposed to a sound game that the filter leaves out.
    pub fn is_fault(self) -> bool {
        self >= Self::NoMoves
    }
}

impl fmt::Display for SkipCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
