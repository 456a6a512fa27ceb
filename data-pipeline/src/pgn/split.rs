//! Cutting text into games, by lines alone.

use std::io::{self, BufRead, ErrorKind};
use std::ops::Range;
use std::path::Path;
use std::{iter, mem};

use super::movetext::parse_result;
use super::tags::{after_tags, is_blank, tag_name};
use crate::DataError;

/// A hundred times a heavily annotated game. [`crate::SkipCause::TooLong`] quotes the figure.
const MAX_GAME_BYTES: usize = 4 << 20;
/// How many of a game's tags are compared with each later one.
const TAGS_REMEMBERED: usize = 32;

#[derive(Default)]
pub struct GameText {
    /// The game's lines, each ended by `\n`.
    pub text: String,
    first_line: u64,
    /// Whether text past [`MAX_GAME_BYTES`] was dropped.
    pub too_long: bool,
}

impl GameText {
    /// The line of the file on which `part`, a slice of this text, begins.
    pub fn line_of(&self, part: &str) -> u64 {
        let offset = part.as_ptr().addr() - self.text.as_ptr().addr();
        let before = &self.text[..offset];
        // An empty part is the end of the game, which lies on its last line with text.
        let before = if part.is_empty() { before.trim_end() } else { before };
        self.first_line + before.matches('\n').count() as u64
    }
}

/// A game begins at a tag line that follows moves, or that repeats a tag of the game so far.
/// Whatever precedes the first tag, such as a title, belongs to no game.
pub struct Splitter<'a, R> {
    reader: R,
    path: &'a Path,
    lines_read: u64,
    after_carriage_return: bool,
    ended: bool,
    game: GameText,
    /// Where in the game's text its tags' names are.
    tag_names: Vec<Range<usize>>,
    in_moves: bool,
}

impl<'a, R: BufRead> Splitter<'a, R> {
    pub fn new(reader: R, path: &'a Path) -> Self {
        Self {
            reader,
            path,
            lines_read: 0,
            after_carriage_return: false,
            ended: false,
            game: GameText::default(),
            tag_names: Vec::new(),
            in_moves: false,
        }
    }

    /// The next games, about `bytes` of them. Empty at the end of the file.
    pub fn take(&mut self, bytes: usize) -> Result<Vec<GameText>, DataError> {
        let mut games = Vec::new();
        let mut taken = 0;
        let mut line = Vec::new();
        while taken < bytes && !self.ended {
            self.ended = !self.next_line(&mut line)?;
            let line = String::from_utf8_lossy(&line);
            let before = games.len();
            games.extend(cut_after_results(&line).filter_map(|part| self.push(part)));
            games.extend(self.ended.then(|| self.finish()).flatten());
            taken += games[before..].iter().map(|game| game.text.len()).sum::<usize>();
        }
        Ok(games)
    }

    /// Adds a line, and gives the previous game if the line begins another.
    fn push(&mut self, line: &str) -> Option<GameText> {
        let line = line.trim_start_matches(is_blank);
        let tag = tag_name(line);
        let is_repeat = |tag: &str| self.tag_names.iter().any(|name| self.game.text[name.clone()] == *tag);
        let begins_game = tag.is_some_and(|tag| self.in_moves || is_repeat(tag));
        let finished = begins_game.then(|| self.finish()).flatten();

        let game = &mut self.game;
        if game.text.is_empty() {
            tag?;
            game.first_line = self.lines_read;
        }
        let rest = after_tags(line);
        self.in_moves |= !rest.is_empty() && !rest.starts_with(['%', ';', '[']);
        game.too_long |= !game.text.is_empty() && game.text.len() + line.len() > MAX_GAME_BYTES;
        if !game.too_long {
            if let Some(tag) = tag.filter(|_| self.tag_names.len() < TAGS_REMEMBERED) {
                let start = game.text.len() + (tag.as_ptr().addr() - line.as_ptr().addr());
                self.tag_names.push(start..start + tag.len());
            }
            game.text.push_str(line);
            game.text.push('\n');
        }
        finished
    }

    fn finish(&mut self) -> Option<GameText> {
        self.tag_names.clear();
        self.in_moves = false;
        Some(mem::take(&mut self.game)).filter(|game| !game.text.is_empty())
    }

    /// Reads a line into `line`, and says whether the file goes on after it.
    fn next_line(&mut self, line: &mut Vec<u8>) -> Result<bool, DataError> {
        line.clear();
        self.lines_read += 1;
        match self.read_to_line_end(line) {
            Ok(more) => Ok(more),
            Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => {
                let (path, line) = (self.path.display(), self.lines_read);
                tracing::warn!("{path}:{line}: the archive ends early; only the games before this line are read");
                Ok(false)
            }
            Err(cause) => Err(DataError::Unreadable { path: self.path.into(), line: self.lines_read, cause }),
        }
    }

    /// Like `read_line`, but bounded, and for all three kinds of line end.
    fn read_to_line_end(&mut self, line: &mut Vec<u8>) -> io::Result<bool> {
        loop {
            let buffer = self.reader.fill_buf()?;
            if buffer.is_empty() {
                return Ok(false);
            }
            if mem::take(&mut self.after_carriage_return) && buffer[0] == b'\n' {
                self.reader.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let length = end.unwrap_or(buffer.len());
            if line.len() <= MAX_GAME_BYTES {
                line.extend(&buffer[..length]);
            }
            self.after_carriage_return = buffer.get(length) == Some(&b'\r');
            self.reader.consume(length + usize::from(end.is_some()));
            if end.is_some() {
                return Ok(true);
            }
        }
    }
}

/// Cuts a line where a tag follows a result, as when files without a final newline are joined.
fn cut_after_results(line: &str) -> impl Iterator<Item = &str> {
    // Lines of moves seldom have a quote, and are spared a look at each of their clocks.
    let searched = if line.contains('"') { line } else { "" };
    let cuts = searched.match_indices('[').map(|(at, _)| at).filter(|&at| {
        let before = line[..at].trim_end_matches(is_blank).rsplit([' ', '}', ']', '[']).next();
        before.and_then(parse_result).is_some() && tag_name(&line[at..]).is_some()
    });
    let mut start = 0;
    cuts.chain(iter::once(line.len())).map(move |end| &line[mem::replace(&mut start, end)..end])
}
