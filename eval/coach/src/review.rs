//! All that is said of one player.

use playlike_chess::{Decision, Rating};
use playlike_regan::Performance;
use playlike_regan::analysis::Settings;
use serde::Serialize;

use crate::drills::Drills;
use crate::{Breakdown, Mistakes, Repertoire, Reviewed, TimeUse};

/// A rating on Lichess's blitz scale, with two standard deviations each way.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Estimate {
    pub rating: f64,
    pub low: f64,
    pub high: f64,
}

pub struct Strength {
    pub performance: Performance,
    /// By a network, from the same turns.
    pub estimate: Option<Estimate>,
}

pub struct Review {
    pub games: usize,
    /// The mean over those games.
    pub rating: Rating,
    /// `None` if the built-in search valued the moves.
    pub engine: Option<Settings>,
    pub repertoire: Repertoire,
    pub mistakes: Mistakes,
    pub errors: Breakdown,
    pub time: Option<TimeUse>,
    /// Or why there is none.
    pub strength: Result<Strength, String>,
    pub drills: Drills,
}

impl Review {
    /// `moves` are in the order that they were made, and there must be one.
    pub fn of(player: &str, moves: &[Reviewed], engine: Option<Settings>, strength: Result<Strength, String>) -> Self {
        let moves = Vec::from_iter(moves);
        let games = Vec::from_iter(moves.chunk_by(|a, b| a.game.id == b.game.id).map(|moves| moves[0].game));
        let ratings =
            moves.iter().map(|Reviewed { decision: Decision { situation, .. }, .. }| u64::from(situation.rating.0));
        let errors = Breakdown::of(&moves);
        Self {
            games: games.len(),
            rating: Rating::mean(ratings.sum(), moves.len() as u64),
            drills: Drills::of(&moves, engine.is_some()),
            engine,
            repertoire: Repertoire::of(player, &games),
            mistakes: Mistakes::of(&moves, &errors.by_kind),
            errors,
            time: TimeUse::of(&moves),
            strength,
        }
    }
}
