//! What every shape of text is read through.

use std::io::Read;

use crate::DataError;
use crate::pgn::split::{GameText, Splitter};
use crate::summary::Truncated;

/// Cuts a text into games.
pub trait Cutter: Send {
    fn next_game(&mut self) -> Result<Option<GameText>, DataError>;
    /// The last line of a text that has turned out to lack its end.
    fn early_end(&self) -> Option<(u64, Truncated)>;
}

impl<R: Read + Send> Cutter for Splitter<'_, R> {
    fn next_game(&mut self) -> Result<Option<GameText>, DataError> {
        Splitter::next_game(self)
    }

    fn early_end(&self) -> Option<(u64, Truncated)> {
        Splitter::early_end(self).map(|line| (line, Truncated::Archive))
    }
}
