//! Cutting a stream of text into games, in bounded memory.

use std::io::Read;
use std::iter;
use std::ops::Range;
use std::path::Path;

use super::boundary::{Extent, extent, first_start};
use super::lexer::{Lexer, find_game};
use super::limits::{MAX_COMMENT_BYTES, MAX_GAME_BYTES, MAX_GAMELESS_BYTES};
use super::lookahead::Lookahead;
use super::token::offset_in;
use crate::DataError;
use crate::summary::Place;

/// Enough to find where a game ends, even if a comment is left open there.
const WINDOW_BYTES: usize = MAX_GAME_BYTES + MAX_COMMENT_BYTES;
/// What is kept of a text that is too long: enough for its tags.
const HEAD_BYTES: usize = 4096;
const MAX_REMARK_BYTES: usize = 200;

pub struct GameText {
    pub text: String,
    first_line: u64,
    /// The number of the record that holds it. If there is one, all of the game counts as on the first line.
    record: Option<u64>,
    /// Just after the result, or else the text's length.
    pub end: usize,
    /// If so, `text` is only the game's start.
    pub too_long: bool,
}

impl GameText {
    /// Where more follows the game than a title or a remark: it may be games that could not be seen as such.
    pub fn stray_text(&self) -> Option<Range<usize>> {
        let mut words = Lexer::within_line(&self.text[self.end..]).without_comments();
        let start = offset_in(&self.text, words.next()?.text);
        (self.text[start..].trim_end().len() > MAX_REMARK_BYTES).then_some(start..self.text.len())
    }

    /// For a game that was cut out of a record, which begins on `line` of its file.
    pub fn move_to(&mut self, line: u64, record: Option<u64>) {
        (self.first_line, self.record) = (if record.is_some() { line } else { line + self.first_line - 1 }, record);
    }

    /// Where a range of this text lies in `file`.
    pub fn place_at(&self, range: Range<usize>, file: &Path) -> Place {
        let (before, part) = (&self.text[..range.start], self.text[range].trim_end());
        Place {
            file: file.display().to_string(),
            line: self.first_line + if self.record.is_some() { 0 } else { before.matches('\n').count() as u64 },
            record: self.record,
            text: part.chars().take(60).take_while(|&character| character != '\n').collect(),
        }
    }
}

/// The next games, about `bytes` of them. Empty at the end.
pub fn take_games(
    mut games: impl Iterator<Item = Result<GameText, DataError>>,
    bytes: usize,
) -> Result<Vec<GameText>, DataError> {
    let (mut taken, mut length) = (Vec::new(), 0);
    while length < bytes
        && let Some(game) = games.next().transpose()?
    {
        length += game.text.len();
        taken.push(game);
    }
    Ok(taken)
}

enum Standing {
    AtFileStart,
    AtGame,
    /// Somewhere in text that was too long to take apart.
    Lost,
}

pub struct Splitter<'a, R> {
    text: Lookahead<R>,
    path: &'a Path,
    standing: Standing,
}

impl<'a, R: Read> Splitter<'a, R> {
    /// `reader` must give valid UTF-8.
    pub fn new(reader: R, path: &'a Path) -> Self {
        Self::over(Lookahead::new(reader), path)
    }

    pub fn over(text: Lookahead<R>, path: &'a Path) -> Self {
        Self { text, path, standing: Standing::AtFileStart }
    }

    /// The next games, about `bytes` of them. Empty at the end of the file.
    pub fn take(&mut self, bytes: usize) -> Result<Vec<GameText>, DataError> {
        take_games(iter::from_fn(|| self.next_game().transpose()), bytes)
    }

    /// The last line of an archive that has turned out to lack its end.
    pub fn early_end(&self) -> Option<u64> {
        self.text.ended_early().then(|| self.text.last_line())
    }

    pub fn next_game(&mut self) -> Result<Option<GameText>, DataError> {
        if !self.go_to_game()? {
            return Ok(None);
        }
        let first_line = self.text.line();
        let window = self.window()?;
        let Extent { end, next_game } = extent(window);
        let fits = |length: &usize| *length <= MAX_GAME_BYTES;
        let (length, too_long, standing) =
            match (Some(next_game.unwrap_or(window.len())).filter(fits), end.filter(fits)) {
                (Some(length), _) => (length, false, Standing::AtGame),
                // The game is sound, and something else follows it.
                (None, Some(end)) => (window.floor_char_boundary(end + HEAD_BYTES), false, Standing::Lost),
                (None, None) => (window.floor_char_boundary(HEAD_BYTES), true, Standing::Lost),
            };
        let skipped = if too_long { window.floor_char_boundary(MAX_GAME_BYTES - HEAD_BYTES) - length } else { 0 };
        let may_be_cut = next_game.is_none() && end.is_none() && self.text.ended_early();
        let text = self.text.advance(length);
        // A line's end would pass for the game's.
        let text: String = if may_be_cut { text.trim_end() } else { text }.into();
        let end = end.unwrap_or(length).min(text.len());
        self.text.advance(skipped);
        self.standing = standing;
        Ok(Some(GameText { text, first_line, record: None, end, too_long }))
    }

    /// Passes over what is no game, and says whether one follows.
    fn go_to_game(&mut self) -> Result<bool, DataError> {
        let (line, mut passed) = (self.text.line(), 0);
        while passed <= MAX_GAMELESS_BYTES {
            let find: fn(&str) -> Option<usize> = match self.standing {
                Standing::AtGame => return Ok(!self.window()?.is_empty()),
                Standing::AtFileStart => first_start,
                Standing::Lost => find_game,
            };
            let window = self.window()?;
            let (length, standing) = match find(window).filter(|&start| start <= MAX_GAME_BYTES) {
                Some(start) => (start, Standing::AtGame),
                None if window.len() <= MAX_GAME_BYTES => return Ok(false),
                None => (window.floor_char_boundary(MAX_GAME_BYTES), Standing::Lost),
            };
            passed += self.text.advance(length).len();
            self.standing = standing;
        }
        Err(DataError::Gameless { path: self.path.into(), line, mib: MAX_GAMELESS_BYTES >> 20 })
    }

    fn window(&mut self) -> Result<&str, DataError> {
        self.text.window_in(self.path, WINDOW_BYTES)
    }
}
