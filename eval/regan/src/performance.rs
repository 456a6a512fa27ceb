//! The IPR of a player or an event, as it is reported.

use rayon::prelude::*;
use serde::Serialize;

use crate::turn::{by_player, mean_rating};
use crate::{Calibration, Ipr, Turn};

/// Games between engines go on long after all is settled.
const EARLY_CUT: u16 = 60;
/// About 25 games. With fewer, the adjusted range spans over 800 points.
const ENOUGH_TURNS: usize = 500;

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
    /// On what makes the calibration suit these turns less well.
    #[serde(skip)]
    pub notes: Vec<String>,
}

impl Performance {
    /// There must be a turn.
    pub fn of(turns: &[&Turn], calibration: &Calibration) -> Self {
        let allowance = calibration.stands_in_for.as_ref().map_or(0.0, |&(_, allowance)| allowance);
        let rate = |turns| calibration.ipr_calibration.rate(turns).widened(allowance);
        let early = Vec::from_iter(turns.iter().copied().filter(|turn| turn.move_number() <= EARLY_CUT));
        let whole = rate(turns);
        Self {
            player: matches!(&by_player(turns)[..], [own] if own.len() == turns.len())
                .then(|| turns[0].player().into()),
            rating: mean_rating(turns),
            extrapolated: calibration.extrapolates(whole.ipr),
            to_move_60: (!early.is_empty()).then(|| rate(&early)),
            notes: [calibration.note_on_engine(), calibration.note_on_scale(turns)].into_iter().flatten().collect(),
            whole,
        }
    }

    /// What to say before any figure, if there is something.
    pub fn too_few_games(&self) -> Option<String> {
        let Ipr { turns, low_adjusted, high_adjusted, .. } = self.whole;
        (turns < ENOUGH_TURNS).then(|| {
            format!(
                "Too few games for a rating: the turns that count number {turns}, which leaves a range of {:.0} points. \
                 Bring {ENOUGH_TURNS} turns or more, or about 25 games.",
                high_adjusted - low_adjusted
            )
        })
    }

    /// Of each player with enough turns, the highest first.
    pub fn of_players(turns: &[&Turn], fewest_turns: usize, calibration: &Calibration) -> Vec<Self> {
        let players = by_player(turns).into_par_iter().filter(|turns| turns.len() >= fewest_turns);
        let mut players: Vec<Self> = players.map(|turns| Self::of(&turns, calibration)).collect();
        players.sort_by(|a, b| b.whole.ipr.total_cmp(&a.whole.ipr));
        players
    }
}
