//! The Raw Outlier Index: a quick look, with no model, at who stands out among players of their rating.

use playlike_eval::Statistic;
use serde::Serialize;

use crate::regression::Line;
use crate::turn::{by_player, count_games, mean, mean_rating};
use crate::{ReganError, Turn};

/// A line goes through any two.
const FEWEST_PLAYERS: usize = 3;

#[derive(Clone, Debug, Serialize)]
pub struct Outlier {
    pub name: String,
    pub rating: f64,
    pub games: usize,
    pub turns: usize,
    pub mm: f64,
    pub asd: f64,
    /// Over all who were screened, its mean is about 50 and its standard deviation 5.
    pub roi: f64,
}

impl Outlier {
    pub const MEANING: &str = "The index has a mean of about 50 and a standard deviation of 5 among these players, so one \
        in 40 passes 60 by chance. It only picks games for a closer look.";
}

/// The highest first. Those with too few turns are not listed, but help to set what is usual.
pub fn screen(turns: &[&Turn], fewest_turns: usize) -> Result<Vec<Outlier>, ReganError> {
    let players = by_player(turns);
    let too_few = || format!("these games have {} named, of whom it takes {FEWEST_PLAYERS} that differ", players.len());
    let mut outliers = outliers(&players).ok_or_else(|| ReganError::CannotScreen(too_few()))?;
    outliers.retain(|player| player.turns >= fewest_turns);
    if outliers.is_empty() {
        return Err(ReganError::CannotScreen(format!(
            "none has {fewest_turns} turns that count, which `--min-turns` asks for"
        )));
    }
    outliers.sort_by(|a, b| b.roi.total_cmp(&a.roi));
    Ok(outliers)
}

/// One for each group of one player's turns, in order. `None` if the groups are too few or too alike.
pub(crate) fn outliers(groups: &[Vec<&Turn>]) -> Option<Vec<Outlier>> {
    let describe = |turns: &Vec<&Turn>| Outlier {
        name: turns[0].player().into(),
        rating: mean_rating(turns),
        games: count_games(turns),
        turns: turns.len(),
        mm: mean(turns, |turn| turn.actual(Statistic::Mm)),
        asd: mean(turns, |turn| turn.actual(Statistic::Asd)),
        roi: 0.0,
    };
    let mut all = Vec::from_iter(groups.iter().map(describe));
    let standardised = |value: fn(&Outlier) -> f64| {
        let line = Line::through(all.iter().map(|each| [each.rating, value(each), each.turns as f64]));
        let scaled = all.iter().map(|each| (value(each) - line.at(each.rating)) * (each.turns as f64).sqrt());
        let spread = root_mean_square(scaled.clone());
        (spread > 1e-9).then(|| Vec::from_iter(scaled.map(|residual| residual / spread)))
    };
    let (matching, erring) = (standardised(|each| each.mm)?, standardised(|each| -each.asd)?);
    let sums = matching.iter().zip(erring).map(|(one, other)| one + other);
    // This is `sqrt(2 + 2ρ)`.
    let spread = Some(root_mean_square(sums.clone())).filter(|&spread| spread > 1e-6 && all.len() >= FEWEST_PLAYERS)?;
    all.iter_mut().zip(sums).for_each(|(each, sum)| each.roi = 50.0 + 5.0 * sum / spread);
    Some(all)
}

fn root_mean_square(values: impl Iterator<Item = f64>) -> f64 {
    statrs::statistics::Statistics::quadratic_mean(values)
}
