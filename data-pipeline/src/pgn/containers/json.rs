//! Finding games in JSON of any length and layout: one document, several, or one to a line.
//!
//! `serde_json` reads each object that is a game, and each plain value. Whatever else is an object or
//! an array only holds games, if anything, so it is stepped into and never held in memory.

use std::io::Read;
use std::path::Path;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Deserializer, Value};

use super::budget::Limit;
use super::records::{Record, Source, begins_with_tag, is_game};
use super::sites::Entry;
use crate::DataError;
use crate::pgn::limits::MAX_GAME_BYTES;
use crate::pgn::lookahead::Lookahead;

/// With room for a last character that does not fit, so that a window of over a game's size is a full one.
const WINDOW_BYTES: usize = MAX_GAME_BYTES + 4;
const MAX_DEPTH: usize = 32;
const MAX_GAMELESS_BYTES: usize = 64 << 20;

/// PGN may begin with the same brackets, but breaks JSON's grammar within a few words. Only so much is
/// tried, so that JSON with damage further on is still known for what it is.
pub fn is_json(head: &str) -> bool {
    let head = head.trim_start();
    let start = head.match_indices("\":").nth(1).map_or(head, |(at, _)| &head[..at]);
    // The last is a game as a string, which a table would quote in another way.
    (head.starts_with(['{', '[']) || head.starts_with("\"[") && head.contains("\\\"]"))
        && Deserializer::from_str(start).into_iter::<IgnoredAny>().find_map(Result::err).is_none_or(|end| end.is_eof())
}

pub struct Json<'a, R> {
    text: Lookahead<R>,
    name: &'a Path,
    /// The brackets that will close what has been stepped into.
    closers: Vec<char>,
    records: u64,
    is_cut: bool,
}

/// What a window begins with.
enum Step {
    Game(String),
    /// With the bracket that closes it.
    Open(char),
    Close(char),
    Other,
    /// The window ends within it.
    Unfinished,
}

impl<'a, R: Read> Json<'a, R> {
    pub fn new(text: Lookahead<R>, name: &'a Path) -> Self {
        Self { text, name, closers: Vec::new(), records: 0, is_cut: false }
    }
}

impl<R: Read + Send> Source for Json<'_, R> {
    fn next_record(&mut self) -> Result<Option<Record>, DataError> {
        let (name, mut passed) = (self.name, 0);
        loop {
            let line = self.text.line();
            let place = || format!("{}:{line}", name.display());
            let invalid = |line, cause| DataError::InvalidJson { path: name.into(), line, cause };
            let window = self.text.window_in(name, WINDOW_BYTES)?;
            if window.is_empty() {
                return Ok(None);
            }
            let (step, length) = step(window).map_err(|error| {
                // Its line and column are the window's, and would mislead.
                let cause = error.to_string().split(" at line ").next().unwrap_or_default().into();
                invalid(line + (error.line() as u64).saturating_sub(1), cause)
            })?;
            passed += self.text.advance(length).len();
            match step {
                Step::Game(pgn) => {
                    self.records += 1;
                    return Ok(Some(Record { pgn, line, number: Some(self.records) }));
                }
                Step::Open(_) if self.closers.len() == MAX_DEPTH => return Err(Limit::JsonDepth.passed_at(place())),
                Step::Open(closer) => self.closers.push(closer),
                Step::Close(closer) if self.closers.pop() == Some(closer) => {}
                Step::Close(closer) => return Err(invalid(line, format!("a stray `{closer}`"))),
                Step::Unfinished if length > MAX_GAME_BYTES => return Err(Limit::JsonString.passed_at(place())),
                Step::Unfinished => self.is_cut = true,
                Step::Other => {}
            }
            if passed > MAX_GAMELESS_BYTES {
                return Err(Limit::JsonWithoutGames.passed_at(place()));
            }
        }
    }

    fn early_end(&self) -> Option<u64> {
        (self.is_cut || !self.closers.is_empty() || self.text.ended_early()).then(|| self.text.last_line())
    }
}

/// The next step, and its length.
fn step(window: &str) -> serde_json::Result<(Step, usize)> {
    // Joining files leaves their byte-order marks between them.
    let rest = window.trim_start_matches([' ', '\t', '\n', ',', ':', '\u{feff}']);
    Ok(match window.chars().next() {
        _ if rest.len() < window.len() => (Step::Other, window.len() - rest.len()),
        Some('[') => (Step::Open(']'), 1),
        Some(closer @ (']' | '}')) => (Step::Close(closer), 1),
        Some('{') => {
            let game =
                first_value::<Entry>(window)?.and_then(|(entry, length)| Some((Step::Game(entry.pgn()?), length)));
            game.unwrap_or((Step::Open('}'), 1))
        }
        _ => match first_value(window)? {
            Some((Value::String(pgn), length)) if begins_with_tag(&pgn) && is_game(&pgn) => (Step::Game(pgn), length),
            Some((_, length)) => (Step::Other, length),
            None => (Step::Unfinished, window.len()),
        },
    })
}

/// With its length. `None` if the window ends first.
fn first_value<T: DeserializeOwned>(window: &str) -> serde_json::Result<Option<(T, usize)>> {
    let mut values = Deserializer::from_str(window).into_iter();
    match values.next().transpose() {
        Err(error) if error.is_eof() => Ok(None),
        value => Ok(value?.map(|value| (value, values.byte_offset()))),
    }
}
