//! From each player's scores to one row for each method and budget.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use playlike_chess::Rating;
use serde::{Deserialize, Serialize};

use crate::bootstrap::Bootstrap;
use crate::{
    Difference, Intervals, Judgement, Method, Metrics, Phase, PlayerScores, ResultTally, Scores, Slice, Tally,
    ThinkMetrics, ThinkTally,
};

/// What each row is compared with, where they were run.
pub const BASELINES: [Method; 7] = [
    Method::Maia1,
    Method::Maia1Blend,
    Method::Maia3,
    Method::Population,
    Method::StrengthInit,
    Method::OtherPlayer,
    Method::OtherPlayerMemory,
];
/// A bootstrap over fewer players would be far too narrow.
pub(crate) const FEWEST_PLAYERS: usize = 5;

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
    /// The same, with intervals from resampling whole players.
    #[serde(default)]
    pub versus_over_players: BTreeMap<Method, Difference>,
    #[serde(default)]
    pub slices: BTreeMap<Slice, SliceRow>,
    /// Where moves were timed, and the method predicts that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub think_time: Option<ThinkMetrics>,
    /// Where the method gives the chances of a win, a draw and a loss.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result_cross_entropy: Option<f64>,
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SliceRow {
    #[serde(flatten)]
    pub metrics: Metrics,
    /// This row minus each of [`Slice::baselines`].
    pub versus: BTreeMap<Method, Difference>,
    pub versus_over_players: BTreeMap<Method, Difference>,
}

/// Ordered by budget, then method, apart from those that are listed last.
pub fn rows(players: &[PlayerScores]) -> Vec<Row> {
    let cells: BTreeSet<(usize, Method)> = players.iter().flat_map(|player| player.scores.keys().copied()).collect();
    let mut cells = Vec::from_iter(cells);
    cells.sort_by_key(|(_, method)| method.is_listed_last());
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
        let [versus, versus_over_players] = differences(&mut bootstrap, &everyone, cell, None);
        let [common_versus, _] = differences(&mut bootstrap, &common, cell, None);
        let slice_row = |slice| {
            let games = all_scores.iter().filter_map(|scores| scores.slices.get(&slice)).flat_map(BTreeMap::values);
            let metrics = games.copied().sum::<Tally>().metrics();
            let [versus, versus_over_players] = differences(&mut bootstrap, &everyone, cell, Some(slice));
            (metrics.positions > 0).then_some((slice, SliceRow { metrics, versus, versus_over_players }))
        };
        let (mut think_time, mut results) = (ThinkTally::default(), ResultTally::default());
        for scores in &all_scores {
            think_time += scores.think_time;
            results += scores.results;
        }
        Some(Row {
            slices: Slice::ALL.into_iter().filter_map(slice_row).collect(),
            think_time: think_time.metrics(),
            result_cross_entropy: results.cross_entropy(),
            method,
            budget,
            overall: group(&all_scores)?,
            categories: Category::ALL.into_iter().filter_map(category).collect(),
            phases: phases(&all_scores),
            versus,
            versus_over_players,
            common: group(&common_scores),
            common_intervals: bootstrap.intervals(common_games.collect()),
            common_versus,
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

/// A row minus each of its baselines, with intervals over games, and then over players.
fn differences(
    bootstrap: &mut Bootstrap,
    players: &[&PlayerScores],
    (budget, method): (usize, Method),
    slice: Option<Slice>,
) -> [BTreeMap<Method, Difference>; 2] {
    let [mut over_games, mut over_players] = [BTreeMap::new(), BTreeMap::new()];
    let baselines = slice.map_or(&BASELINES[..], Slice::baselines).iter().chain(method.own_baselines());
    for &baseline in baselines.filter(|&&baseline| baseline != method) {
        let by_player = players.iter().map(|player| player.paired_games(budget, [method, baseline], slice));
        let by_player = Vec::from_iter(by_player.filter(|games| !games.is_empty()));
        over_games.extend(bootstrap.difference(&by_player.concat()).map(|found| (baseline, found)));
        if by_player.len() >= FEWEST_PLAYERS {
            let totals = by_player.iter().map(|games| [0, 1].map(|side| games.iter().map(|game| game[side]).sum()));
            over_players.extend(bootstrap.difference(&Vec::from_iter(totals)).map(|found| (baseline, found)));
        }
    }
    [over_games, over_players]
}
