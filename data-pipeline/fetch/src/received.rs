//! How far an export from Lichess has come. The wanted games go to a partial file, for a later command to go on from.

use std::collections::HashSet;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use playlike_core::lock::{Lock, holds_something};

use crate::export::{Exported, games_of};
use crate::partial::Partial;
use crate::{FetchError, Query};

/// The partial file's first line, which vouches that no game after the oldest is missing.
const HEADING: &str = "% playlike: the games received so far, by their start\n";
/// How the file began when games were asked for in the order of their last moves. Going on from that would leave gaps.
const FORMER_START: &str = "\n[Event ";

pub struct Received<'a> {
    file: Partial<'a>,
    /// Of all games, wanted or not.
    ids: HashSet<String>,
    pub oldest: Option<i64>,
    pub kept: usize,
}

impl<'a> Received<'a> {
    pub fn resume(lock: &'a Lock) -> Result<Self, FetchError> {
        let mut received = Self { file: Partial::of(lock), ids: HashSet::new(), oldest: None, kept: 0 };
        let (path, mut start) = (received.file.path(), Vec::new());
        if holds_something(path) {
            fs_err::File::open(path)?.take(HEADING.len() as u64).read_to_end(&mut start)?;
        }
        if start == HEADING.as_bytes() {
            received.take_up_whole_games()?;
        } else if HEADING.as_bytes().starts_with(&start) || start.starts_with(FORMER_START.as_bytes()) {
            received.file.discard()?;
        } else {
            return Err(FetchError::in_the_way(path, "`fetch` did not write it"));
        }
        Ok(received)
    }

    /// Drops whatever an interruption has left after them.
    fn take_up_whole_games(&mut self) -> io::Result<()> {
        let mut length = HEADING.len();
        for game in self.games_in_file()?.map_while(Result::ok) {
            self.note(&game);
            self.kept += 1;
            length += game.text.len();
        }
        self.file.truncate(length as u64)
    }

    fn games_in_file(&self) -> io::Result<impl Iterator<Item = io::Result<Exported>> + use<>> {
        let mut file = fs_err::File::open(self.file.path())?;
        file.seek(SeekFrom::Start(HEADING.len() as u64))?;
        Ok(games_of(BufReader::new(file)))
    }

    /// Those that were wanted, newest first.
    pub fn games(&self) -> io::Result<impl Iterator<Item = io::Result<Exported>> + use<>> {
        Ok((self.kept > 0).then(|| self.games_in_file()).transpose()?.into_iter().flatten())
    }

    pub fn seen(&self) -> usize {
        self.ids.len()
    }

    /// Says whether the game is new.
    fn note(&mut self, game: &Exported) -> bool {
        self.oldest = Some(self.oldest.map_or(game.time, |oldest| oldest.min(game.time)));
        self.ids.insert(game.id.clone())
    }

    pub fn add(&mut self, game: &Exported, query: &Query) -> io::Result<()> {
        if self.note(game) && game.is_wanted(query) {
            if self.file.len() == 0 {
                self.file.append(HEADING.as_bytes())?;
            }
            self.file.append(game.text.as_bytes())?;
            self.kept += 1;
        }
        Ok(())
    }

    pub fn discard(mut self) -> io::Result<()> {
        self.file.discard()
    }
}
