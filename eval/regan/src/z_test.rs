//! A player's moves against what the calibration projects for their rating.

use std::collections::BTreeMap;

use playlike_chess::Rating;
use playlike_eval::{Projection, Statistic};
use serde::Serialize;

use crate::turn::{count_games, mean_rating};
use crate::{Calibration, Parameters, Turn};

/// Goes with every z-score and outlier index.
pub const CAUTION: &str = "These figures do not show that anyone cheated. They say only how far some moves are from a \
    model's projection for a rating. Preparation, form, forcing play, a rating that lags or is on another scale, and \
    plain chance all raise them, and among many players some will be high.";

/// Twice the usual swing of an active player's rating.
const DRIFT_WORTH_A_NOTE: f64 = 100.0;

#[derive(Clone, Debug, Serialize)]
pub struct ZTest {
    pub player: String,
    pub rating: Rating,
    pub games: usize,
    pub turns: usize,
    /// From the calibration, never from the games that are tested.
    #[serde(flatten)]
    pub parameters: Parameters,
    #[serde(flatten)]
    pub statistics: BTreeMap<Statistic, Projection>,
    pub extrapolated: bool,
    pub notes: Vec<String>,
}

impl ZTest {
    /// `turns` are one player's, and not empty. `rating` is theirs after the event; the nearest that games tell
    /// is that of the last.
    pub fn of(turns: &[&Turn], rating: Option<Rating>, calibration: &Calibration) -> Self {
        let last =
            turns.iter().max_by_key(|turn| turn.source.as_ref().map(|game| game.played_at)).expect("there is a turn");
        let (rating, mean) = (rating.unwrap_or(last.rating), mean_rating(turns));
        let (fit, extrapolated) = (calibration.at(rating.0.into()), calibration.extrapolates(rating.0.into()));
        let sums = fit.sums(turns);
        let projection =
            |statistic| (statistic, sums.trials(statistic).projection(statistic, calibration.adjustment(statistic)));
        let notes = [
            calibration.note_on_scale(turns),
            extrapolated
                .then(|| format!("A rating of {} lies beyond those that the calibration was made from.", rating.0)),
            ((mean - f64::from(rating.0)).abs() > DRIFT_WORTH_A_NOTE).then(|| {
                format!("These games were played at a mean rating of {mean:.0}, and are tested at {}.", rating.0)
            }),
        ];
        Self {
            player: last.player().into(),
            rating,
            games: count_games(turns),
            turns: turns.len(),
            parameters: fit.parameters,
            statistics: Statistic::TESTED.into_iter().map(projection).collect(),
            extrapolated,
            notes: notes.into_iter().flatten().collect(),
        }
    }
}
