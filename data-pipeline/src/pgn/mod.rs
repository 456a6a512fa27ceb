//! Reading PGN. A file is opened and decoded, cut into games, and the games are parsed in parallel.
//! Cutting first means that a broken game can never swallow the next one.
//!
//! `open` → `containers`, `frames` → `lookahead` → `split`, `boundary` → `parse`: `tags`, `movetext` → `reader`
//!
//! Moves that `movetext` refuses get a second look: `draft` → `mending`.

mod alphabet;
mod boundary;
mod clock;
mod containers;
mod date;
mod draft;
mod duplicates;
mod ending;
mod frames;
mod lexer;
mod limits;
mod lookahead;
mod mending;
mod movetext;
mod notation;
mod open;
mod parse;
mod rating;
mod reader;
mod split;
mod tag_pair;
mod tags;
mod time_control;
mod times;
mod token;

pub use self::clock::parse_clock;
pub(crate) use self::containers::{Claim, probe};
pub use self::date::{parse_date, parse_time};
pub(crate) use self::duplicates::{Duplicates, FINGERPRINTS_REMEMBERED, Fingerprint, IDS_REMEMBERED};
pub(crate) use self::open::{file_size, is_stdin, reading_task};
pub use self::parse::{Outcome, parse_games};
pub(crate) use self::reader::{Bookmark, Reader, SourceFile, require_games};
pub(crate) use self::tags::Tags;
pub use self::time_control::parse_speed;
use crate::SkipCause;

/// Why a game is skipped, and the part of its text that shows it.
#[derive(Debug)]
struct Fault<'a> {
    cause: SkipCause,
    at: &'a str,
}
