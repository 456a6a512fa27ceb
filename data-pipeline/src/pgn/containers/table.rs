//! Games in one column of a CSV or TSV file.

use std::io::Read;
use std::path::Path;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::budget::Limit;
use super::records::{Record, Source, begins_game, begins_with_tag, is_game, tag};
use crate::DataError;
use crate::passed_over::Reason;
use crate::pgn::limits::MAX_GAME_BYTES;
use crate::pgn::lookahead::Lookahead;

const DELIMITERS: [u8; 3] = *b",;\t";
/// With room for a last character that does not fit, so that a row that fills the window is past the limit.
const WINDOW_BYTES: usize = MAX_GAME_BYTES + 4;
/// A spreadsheet may save all of its million rows, empty or not.
const MAX_FILLER_BYTES: usize = 64 << 20;
/// Under these, a line that begins with a game is still a row.
const GAME_HEADINGS: [&str; 4] = ["pgn", "game", "moves", "movetext"];
/// Begins the line in which a file may tell Excel its delimiter.
const DELIMITER_HINT: &str = "sep=";

#[derive(Clone)]
pub struct Layout {
    delimiter: u8,
    escape: Option<u8>,
    /// Of the games.
    column: usize,
    /// Empty if the first row is a game already.
    headings: Vec<String>,
}

impl Layout {
    /// `None` if the text is no table, and an error if it is one without games.
    pub fn of(head: &str) -> Option<Result<Self, Reason>> {
        if begins_game(head) {
            return None;
        }
        // R and MySQL put a backslash before a quote, where others double it.
        let escape = (head.contains("\\\"]") && !head.contains("\"\"]")).then_some(b'\\');
        let readings = DELIMITERS.into_iter().filter_map(|delimiter| {
            let rows = rows(&mut parser(delimiter, escape), head)?;
            let (first, others) = rows.split_first()?;
            // The head may end within its last row.
            let is_even = others.iter().rev().skip(usize::from(others.len() > 1)).all(|row| row.len() == first.len());
            let layout = column_of_games(&rows).map(|column| {
                let has_headings = !first.get(column).is_some_and(|cell| begins_game(cell));
                Self { delimiter, escape, column, headings: if has_headings { first.clone() } else { Vec::new() } }
            });
            let is_table = layout.is_some() || is_even && first.len() > 1 && !others.is_empty();
            is_table.then_some(((layout.is_some(), is_even, first.len()), layout))
        });
        readings.max_by_key(|(merit, _)| *merit).map(|(_, layout)| layout.ok_or(Reason::Table))
    }

    /// Bare moves get the other cells as their tags, so that columns such as `White` and `WhiteElo` are read.
    /// Says whether they did.
    fn pgn(&self, cells: &[String]) -> (String, bool) {
        let game = cells.get(self.column).map_or("", String::as_str);
        if begins_with_tag(game) || !begins_game(game) {
            return (game.into(), false);
        }
        let others = self.headings.iter().zip(cells).enumerate().filter(|&(column, _)| column != self.column);
        let tags = others.filter_map(|(_, (heading, cell))| {
            let name = heading.replace(|letter: char| !letter.is_ascii_alphanumeric(), "");
            (!name.is_empty()).then(|| tag(&name, cell))
        });
        (tags.collect::<String>() + game, true)
    }
}

/// One with tags comes before one of bare moves.
fn column_of_games(rows: &[Vec<String>]) -> Option<usize> {
    let find = |is_wanted: fn(&str) -> bool| rows.iter().find_map(|row| row.iter().position(|cell| is_wanted(cell)));
    find(|cell| begins_with_tag(cell) && is_game(cell)).or_else(|| find(is_game))
}

fn parser(delimiter: u8, escape: Option<u8>) -> Reader {
    ReaderBuilder::new().delimiter(delimiter).escape(escape).build()
}

/// `None` if a game begins a line outside quotes, as it does in PGN.
fn rows(parser: &mut Reader, mut head: &str) -> Option<Vec<Vec<String>>> {
    let mut rows = Vec::<Vec<String>>::new();
    while !head.is_empty() {
        let (cells, length) = first_row(parser, head);
        let line;
        (line, head) = head.split_at(length);
        let is_headed_as_games = rows.first().is_some_and(|headings| {
            headings.len() == cells.len() && GAME_HEADINGS.iter().any(|name| headings[0].eq_ignore_ascii_case(name))
        });
        if begins_game(line) && !(is_headed_as_games && cells.len() > 1) {
            return None;
        }
        rows.extend((!is_filler(&cells)).then_some(cells));
    }
    Some(rows)
}

/// The cells of the row that `text` begins with, and its length.
fn first_row(parser: &mut Reader, text: &str) -> (Vec<String>, usize) {
    // The parser would pass over blank lines, and the next row would seem to begin on the first of them.
    if let blank_lines @ 1.. = text.len() - text.trim_start_matches('\n').len() {
        return (Vec::new(), blank_lines);
    }
    parser.reset();
    let (mut cells, mut cell, mut part, mut length) = (Vec::new(), Vec::new(), [0; 1024], 0);
    loop {
        let (outcome, read, written) = parser.read_field(&text.as_bytes()[length..], &mut part);
        length += read;
        cell.extend_from_slice(&part[..written]);
        if let ReadFieldResult::Field { .. } = outcome {
            cells.push(String::from_utf8_lossy(&cell).into());
            cell.clear();
        }
        if let ReadFieldResult::Field { record_end: true } | ReadFieldResult::End = outcome {
            return (cells, length);
        }
    }
}

fn is_filler(cells: &[String]) -> bool {
    cells.iter().all(|cell| cell.trim().is_empty()) || cells[0].starts_with(DELIMITER_HINT)
}

pub struct Table<'a, R> {
    text: Lookahead<R>,
    name: &'a Path,
    parser: Reader,
    layout: Layout,
    rows: u64,
    /// Whether the latest row leaves a quote open.
    is_cut: bool,
}

impl<'a, R: Read> Table<'a, R> {
    pub fn new(text: Lookahead<R>, layout: Layout, name: &'a Path) -> Self {
        Self { text, name, parser: parser(layout.delimiter, layout.escape), layout, rows: 0, is_cut: false }
    }
}

impl<R: Read + Send> Source for Table<'_, R> {
    fn next_record(&mut self) -> Result<Option<Record>, DataError> {
        let (line, mut passed) = (self.text.line(), 0);
        while passed <= MAX_FILLER_BYTES {
            let (line, window) = (self.text.line(), self.text.window_in(self.name, WINDOW_BYTES)?);
            if window.is_empty() {
                return Ok(None);
            }
            let (cells, length) = first_row(&mut self.parser, window);
            Limit::Row.require(length <= MAX_GAME_BYTES, format_args!("{}:{line}", self.name.display()))?;
            let row = self.text.advance(length);
            self.is_cut = row.matches('"').count() % 2 == 1 && self.layout.escape.is_none();
            passed += length;
            // Files that were joined have their headings more than once.
            if !is_filler(&cells) && cells != self.layout.headings {
                self.rows += 1;
                let (pgn, is_composed) = self.layout.pgn(&cells);
                let lines_before = cells.iter().take(self.layout.column).flat_map(|cell| cell.matches('\n')).count();
                return Ok(Some(Record {
                    pgn,
                    line: line + lines_before as u64,
                    number: is_composed.then_some(self.rows),
                }));
            }
        }
        Err(DataError::Gameless { path: self.name.into(), line, mib: MAX_FILLER_BYTES >> 20 })
    }

    fn early_end(&self) -> Option<u64> {
        (self.is_cut || self.text.ended_early()).then(|| self.text.last_line())
    }
}
