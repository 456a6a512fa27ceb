use playlike_chess::{Clock, Conditions, Line, Rating, Situation, TimeControl};

use crate::Error;

/// A position to predict a move in, with the moves that led to it and the players' ratings.
#[derive(Clone, Debug)]
pub struct Position {
    line: Line,
    ratings: Option<[Rating; 2]>,
    /// With the mover's and the opponent's clock.
    timing: Option<(TimeControl, [Clock; 2])>,
}

impl Position {
    /// The standard start.
    pub fn start() -> Self {
        Self { line: Line::default(), ratings: None, timing: None }
    }

    /// The built-in models read the last moves, so [`Self::start`] and [`Self::after`] predict better than this.
    pub fn from_fen(fen: &str) -> Result<Self, Error> {
        Ok(Self { line: Line::read(fen).map_err(Error::new)?, ratings: None, timing: None })
    }

    /// Plays some moves, written as in `"e2e4 e7e5"` or `"1. e4 e5"`.
    pub fn after(self, moves: &str) -> Result<Self, Error> {
        Ok(Self { line: self.line.then(moves.split_whitespace()).map_err(Error::new)?, ..self })
    }

    /// Without this, both ratings are the player's, or 1500.
    pub fn rated(self, mover: u16, opponent: u16) -> Self {
        Self { ratings: Some([mover, opponent].map(Rating)), ..self }
    }

    /// With a time control such as `"180+2"`, and the seconds that each side has left. A forecast then has think times.
    pub fn timed(self, time_control: &str, mover: f64, opponent: f64) -> Result<Self, Error> {
        let [mover, opponent] = [mover, opponent].map(|seconds| Clock::try_from(seconds).map_err(Error::new));
        Ok(Self {
            timing: Some((time_control.parse::<TimeControl>().map_err(Error::new)?, [mover?, opponent?])),
            ..self
        })
    }

    pub(crate) fn situation(&self, usual: Rating) -> Situation {
        let [mover, opponent] = self.ratings.unwrap_or([usual; 2]);
        let (time_control, clocks) = self.timing.unzip();
        let [clock, opponent_clock] = clocks.map_or([None; 2], |clocks| clocks.map(Some));
        let conditions = Conditions { time_control, ..Conditions::default() };
        Situation { clock, opponent_clock, conditions, ..self.line.situation(mover, opponent) }
    }
}
