//! The IPR of a player or an event, as it is reported.

use rayon::prelude::*;
use serde::Serialize;

use crate::turn::{by_player, mean_rating};
use crate::{Calibration, Ipr, Turn};

/// Games between engines go on long after all is settled.
const EARLY_CUT: u16 = 60;

/// Of a player, or of all who took part in an event.
#[derive(Clone, Debug, Serialize)]
pub struct Performance {
    pub player: Option<String>,
    /// The mean over the turns.
    pub rating: f64,
    #[serde(flatten)]
    pub whole: Ipr,
    /// Whether it lies beyond the ratings that the calibration was made from.
    pub extrapolated: bool,
    pub to_move_60: Option<Ipr>,
}

impl Performance {
    /// There must be a turn.
    pub fn of(turns: &[&Turn], calibration: &Calibration) -> Self {
        let whole = calibration.ipr_calibration.rate(turns);
        let early = Vec::from_iter(turns.iter().copied().filter(|turn| turn.move_number() <= EARLY_CUT));
        Self {
            player: matches!(&by_player(turns)[..], [own] if own.len() == turns.len())
                .then(|| turns[0].player().into()),
            rating: mean_rating(turns),
            extrapolated: calibration.extrapolates(whole.ipr),
            to_move_60: (!early.is_empty()).then(|| calibration.ipr_calibration.rate(&early)),
            whole,
        }
    }

    /// Of each player with enough turns, the highest first.
    pub fn of_players(turns: &[&Turn], fewest_turns: usize, calibration: &Calibration) -> Vec<Self> {
        let players = by_player(turns).into_par_iter().filter(|turns| turns.len() >= fewest_turns);
        let mut players: Vec<Self> = players.map(|turns| Self::of(&turns, calibration)).collect();
        players.sort_by(|a, b| b.whole.ipr.total_cmp(&a.whole.ipr));
        players
    }
}
