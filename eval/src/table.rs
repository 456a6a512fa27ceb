//! From each player's scores to one row for each method and budget.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use playlike_chess::Rating;
use serde::{Deserialize, Serialize};

use crate::bootstrap::Bootstrap;
use crate::{Difference, Intervals, Judgement, Method, Metrics, Phase, PlayerScores, Scores, Tally, paired_games};

/// What each row is compared with, where they were run.
pub const BASELINES: [Method; 5] =
    [Method::Maia1, Method::Maia3, Method::Population, Method::StrengthInit, Method::OtherPlayer];

/// The paper's three levels of play.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    Skilled,
    Advanced,
    Master,
}

impl Category {
    pub const ALL: [Self; 3] = [Self::Skilled, Self::Advanced, Self::Master];

    pub fn of(rating: Rating) -> Self {
        match rating.0 {
            ..1600 => Self::Skilled,
            1600..2000 => Self::Advanced,
            2000.. => Self::Master,
        }
    }
}

impl fmt::Display for Category {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Metrics over the pooled test positions of some players.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Group {
    pub players: usize,
    #[serde(flatten)]
    pub metrics: Metrics,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub method: Method,
    /// Positions that each player was adapted on: the paper's M.
    pub budget: usize,
    #[serde(flatten)]
    pub overall: Group,
    pub categories: BTreeMap<Category, Group>,
    #[serde(default)]
    pub phases: BTreeMap<Phase, Metrics>,
    /// This row minus each baseline, on the same positions.
    pub versus: BTreeMap<Method, Difference>,
    /// Over the players who have every budget, for curves across budgets.
    pub common: Option<Group>,
    /// Around `common`. They are wider than paired intervals, as they hold how hard the games are.
    pub common_intervals: Option<Intervals>,
    /// As `versus`, over the players of `common`.
    #[serde(default)]
    pub common_versus: BTreeMap<Method, Difference>,
    /// Regan's statistics, where there is an engine's analysis.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub regan: Option<Judgement>,
}

/// Ordered by budget, then method.
pub fn rows(players: &[PlayerScores]) -> Vec<Row> {
    let cells: BTreeSet<(usize, Method)> = players.iter().flat_map(|player| player.scores.keys().copied()).collect();
    let budgets: BTreeSet<usize> = players.iter().flat_map(PlayerScores::budgets).collect();
    let everyone = Vec::from_iter(players);
    let common = Vec::from_iter(players.iter().filter(|player| player.budgets() == budgets));
    let mut bootstrap = Bootstrap::default();

    let row = |(budget, method): (usize, Method)| {
        let cell = (budget, method);
        let category = |category| {
            let members = Vec::from_iter(players.iter().filter(|player| Category::of(player.rating) == category));
            Some((category, group(&scores_in(&members, cell))?))
        };
        let (all_scores, common_scores) = (scores_in(&everyone, cell), scores_in(&common, cell));
        let common_games = common_scores.iter().flat_map(|scores| scores.games.values().copied());
        Some(Row {
            method,
            budget,
            overall: group(&all_scores)?,
            categories: Category::ALL.into_iter().filter_map(category).collect(),
            phases: phases(&all_scores),
            versus: versus(&mut bootstrap, &everyone, cell),
            common: group(&common_scores),
            common_intervals: bootstrap.intervals(common_games.collect()),
            common_versus: versus(&mut bootstrap, &common, cell),
            regan: Judgement::pooled(&Vec::from_iter(all_scores.iter().filter_map(|each| each.judgement.as_ref()))),
        })
    };
    cells.into_iter().filter_map(row).collect()
}

fn scores_in<'a>(players: &[&'a PlayerScores], cell: (usize, Method)) -> Vec<&'a Scores> {
    players.iter().filter_map(|player| player.scores.get(&cell)).collect()
}

fn group(scores: &[&Scores]) -> Option<Group> {
    let total: Tally = scores.iter().map(|scores| scores.total()).sum();
    (total.positions > 0).then(|| Group { players: scores.len(), metrics: total.metrics() })
}

fn phases(scores: &[&Scores]) -> BTreeMap<Phase, Metrics> {
    let pooled = |phase| {
        let total: Tally = scores.iter().filter_map(|scores| scores.phases.get(&phase)).copied().sum();
        (total.positions > 0).then(|| (phase, total.metrics()))
    };
    Phase::ALL.into_iter().filter_map(pooled).collect()
}

fn versus(
    bootstrap: &mut Bootstrap,
    players: &[&PlayerScores],
    (budget, method): (usize, Method),
) -> BTreeMap<Method, Difference> {
    let against = |baseline| {
        let games = paired_games(players.iter().copied(), budget, [method, baseline]);
        Some((baseline, bootstrap.difference(&games)?))
    };
    BASELINES.into_iter().filter(|&baseline| baseline != method).filter_map(against).collect()
}
