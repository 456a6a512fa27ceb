//! An account of every game read: kept, or skipped and why.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::DataError;

const EXAMPLES_PER_CAUSE: u64 = 3;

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
            Self::NoRating => "WhiteElo and BlackElo must both be numbers",
            Self::NoClocks => "a move has no clock; `--filter default` keeps these",
            Self::NoPositions => "no move from ply 10 on with over 30 s left",
            Self::Duplicate => "the same players, date and moves came before",
            Self::NoMoves => "tags without moves",
            Self::BadTag => "a tag must read [Name \"value\"]",
            Self::BadClock => "a clock must read [%clk H:MM:SS]",
            Self::UnknownToken => "not a move; export with English piece letters (K, Q, R, B, N)",
            Self::IllegalMove => "a move is illegal or ambiguous",
            Self::NullMove => "a player passes",
            Self::MoveNumber => "a move's number is out of step, so moves are missing",
            Self::UnclosedComment => "a `{` has no `}`",
            Self::UnclosedVariation => "a `(` has no `)`",
            Self::CutShort => "the moves do not end in a result (1-0, 0-1, 1/2-1/2 or *)",
            Self::TooLong => "over 4 MiB of text for one game",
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SkipExample {
    pub cause: SkipCause,
    pub file: String,
    pub line: u64,
    /// The offending token, or the game's first line.
    pub text: String,
}

impl fmt::Display for SkipExample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {:?}", self.file, self.line, self.text)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub games_read: u64,
    pub games_kept: u64,
    /// Scored positions of the kept games, of both sides.
    pub positions: u64,
    pub skipped: BTreeMap<SkipCause, u64>,
    /// The first few games skipped for each cause.
    pub examples: Vec<SkipExample>,
}

impl Summary {
    pub(crate) fn keep(&mut self, positions: usize) {
        self.games_read += 1;
        self.games_kept += 1;
        self.positions += positions as u64;
    }

    pub(crate) fn skip(&mut self, cause: SkipCause, example: impl FnOnce() -> SkipExample) {
        self.games_read += 1;
        let count = self.skipped.entry(cause).or_default();
        *count += 1;
        if *count <= EXAMPLES_PER_CAUSE {
            self.examples.push(example());
        }
    }

    pub fn first_example(&self, cause: SkipCause) -> Option<&SkipExample> {
        self.examples.iter().find(|example| example.cause == cause)
    }

    /// Fails, naming the main cause, if there were games and all were skipped.
    pub(crate) fn require_kept(&self, games: &str) -> Result<(), DataError> {
        match self.skipped.iter().max_by_key(|&(_, count)| count) {
            Some((&cause, _)) if self.games_kept == 0 => Err(DataError::NothingKept {
                games: games.into(),
                read: self.games_read,
                cause,
                example: self.first_example(cause).map(|first| format!(" ({first})")).unwrap_or_default(),
            }),
            _ => Ok(()),
        }
    }

    /// Logs a line for each cause of skipping.
    pub fn log_skips(&self) {
        for (&cause, count) in &self.skipped {
            let line = format!("skipped {count} of {} games as `{cause}`: {}", self.games_read, cause.advice());
            match self.first_example(cause) {
                Some(first) if cause.is_fault() => tracing::warn!("{line} (first at {first})"),
                _ => tracing::info!("{line}"),
            }
        }
    }
}
