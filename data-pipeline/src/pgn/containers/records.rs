//! Games that come one to a record, as in JSON and tables. Each record becomes PGN, so that one parser
//! decides what every game means.

use std::path::Path;
use std::vec;

use super::cutter::Cutter;
use crate::DataError;
use crate::pgn::boundary::first_start;
use crate::pgn::lexer::Lexer;
use crate::pgn::notation::{ends_in_result, looks_like_move};
use crate::pgn::split::{GameText, Splitter};
use crate::pgn::token::{Kind, offset_in};
use crate::summary::Truncated;

/// Stands for a record that has no game, so that it is counted as skipped.
const PLACEHOLDER: &str = "[Event \"a record without PGN\"]";

pub struct Record {
    pub pgn: String,
    pub line: u64,
    /// From 1, where the lines of `pgn` are not the file's.
    pub number: Option<u64>,
}

pub trait Source: Send {
    fn next_record(&mut self) -> Result<Option<Record>, DataError>;
    /// The last line of a text that has turned out to lack its end.
    fn early_end(&self) -> Option<u64>;
}

/// Cuts each record on its own, so that a broken one cannot swallow the next.
pub struct Records<'a, S> {
    source: S,
    name: &'a Path,
    games: vec::IntoIter<GameText>,
}

impl<'a, S: Source> Records<'a, S> {
    pub fn new(source: S, name: &'a Path) -> Self {
        Self { source, name, games: Vec::new().into_iter() }
    }
}

impl<S: Source> Cutter for Records<'_, S> {
    fn next_game(&mut self) -> Result<Option<GameText>, DataError> {
        if self.games.len() == 0
            && let Some(Record { pgn, line, number }) = self.source.next_record()?
        {
            let cut = |pgn: &str| Splitter::new(pgn.as_bytes(), self.name).take(usize::MAX);
            let mut games = cut(&pgn)?;
            if games.is_empty() {
                games = cut(PLACEHOLDER)?;
            }
            games.iter_mut().for_each(|game| game.move_to(line, number));
            self.games = games.into_iter();
        }
        Ok(self.games.next())
    }

    fn early_end(&self) -> Option<(u64, Truncated)> {
        self.source.early_end().map(|line| (line, Truncated::File))
    }
}

/// A line of PGN, in which nothing that `value` holds can end the tag. Empty if the value is.
pub fn tag(name: &str, value: &str) -> String {
    let value = value.replace('\\', "\\\\").replace('"', "\\\"").replace(char::is_control, " ");
    if value.is_empty() { value } else { format!("[{name} \"{value}\"]\n") }
}

/// Whether nothing but comments comes before a game in `text`.
pub fn begins_game(text: &str) -> bool {
    let first = Lexer::new(text).without_comments().next();
    first.is_some_and(|token| first_start(text) == Some(offset_in(text, token.text)))
}

pub fn begins_with_tag(text: &str) -> bool {
    Lexer::new(text).without_comments().next().is_some_and(|token| token.kind == Kind::Tag)
}

/// Whether `text` is a game beyond doubt: moves, with tags before them or a result after.
pub fn is_game(text: &str) -> bool {
    let after_tags = Lexer::new(text).without_comments().skip_while(|token| token.kind == Kind::Tag);
    // The first may be a move's number.
    let has_moves = after_tags.take(2).any(|token| looks_like_move(token.text));
    has_moves && (begins_with_tag(text) || begins_game(text) && ends_in_result(text))
}
