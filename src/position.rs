use playlike_chess::{Line, Rating, Situation};

use crate::Error;

/// A position to predict a move in, with the moves that led to it and the players' ratings.
#[derive(Clone, Debug)]
pub struct Position {
    line: Line,
    ratings: Option<[Rating; 2]>,
}

impl Position {
    /// The standard start.
    pub fn start() -> Self {
        Self { line: Line::default(), ratings: None }
    }

    /// The built-in models read the last moves, so [`Self::start`] and [`Self::after`] predict better than this.
    pub fn from_fen(fen: &str) -> Result<Self, Error> {
        Ok(Self { line: Line::read(fen).map_err(Error::new)?, ratings: None })
    }

    /// Plays some moves, written as in `"e2e4 e7e5"` or `"1. e4 e5"`.
    pub fn after(self, moves: &str) -> Result<Self, Error> {
        Ok(Self { line: self.line.then(moves.split_whitespace()).map_err(Error::new)?, ..self })
    }

    /// Without this, both ratings are the player's, or 1500.
    pub fn rated(self, mover: u16, opponent: u16) -> Self {
        Self { ratings: Some([mover, opponent].map(Rating)), ..self }
    }

    pub(crate) fn situation(&self, usual: Rating) -> Situation {
        let [mover, opponent] = self.ratings.unwrap_or([usual; 2]);
        self.line.situation(mover, opponent)
    }
}
