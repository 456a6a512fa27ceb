//! Paired differences between runs.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use crate::bootstrap::Bootstrap;
use crate::player::shared_games;
use crate::{Difference, Interval, Method, Results, Tally};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ComparedRuns {
    pub rows: Vec<Comparison>,
    pub runs: Vec<String>,
    /// Those that differ.
    pub settings: Vec<SettingValues>,
    pub simulated: bool,
    /// The path of an HTML report, where one is written.
    pub report: Option<PathBuf>,
}

/// A config key, and its value in each run that sets it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SettingValues {
    pub key: String,
    pub values: Vec<Option<Value>>,
}

impl SettingValues {
    pub fn shown(&self) -> Vec<String> {
        self.values.iter().map(|value| value.as_ref().map_or("unset".into(), Value::to_string)).collect()
    }
}

/// `run` minus `baseline`, on the test games that both scored.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison {
    pub run: String,
    pub baseline: String,
    pub method: Method,
    pub budget: usize,
    pub players: usize,
    pub positions: u64,
    pub top1: Interval,
    pub perplexity: Interval,
}

#[derive(Debug, thiserror::Error)]
pub enum CompareError {
    #[error("a comparison needs two runs or more; name the baseline first, then the others")]
    TooFewRuns,
    #[error("{run} has no scores by game (scores.json); remove its results.json, and sweep again")]
    NoScores { run: String },
    #[error(
        "{run} and {baseline} have no method and budget in common; \
         sweep both with the same `sweep.methods` and `sweep.budgets`"
    )]
    NoCommonRows { run: String, baseline: String },
    #[error(
        "{run} and {baseline} scored no test game in common, so nothing can be paired; \
         sweep both with the same games, filter and `[test]` settings"
    )]
    NoCommonGames { run: String, baseline: String },
}

#[derive(Default)]
struct Paired {
    players: usize,
    games: Vec<[Tally; 2]>,
}

/// Each later run minus the first, ordered by run, budget and method.
pub fn compare(runs: &[(String, Results)]) -> Result<Vec<Comparison>, CompareError> {
    let [(baseline, first), _, ..] = runs else { return Err(CompareError::TooFewRuns) };
    if let Some((run, _)) = runs.iter().find(|(_, results)| results.scores.is_empty()) {
        return Err(CompareError::NoScores { run: run.clone() });
    }
    let mut bootstrap = Bootstrap::default();
    let mut comparisons = Vec::new();
    for (run, results) in &runs[1..] {
        if !results.rows.iter().any(|row| first.row(row.budget, row.method).is_some()) {
            return Err(CompareError::NoCommonRows { run: run.clone(), baseline: baseline.clone() });
        }
        let cells = pair(results, first);
        if cells.is_empty() {
            return Err(CompareError::NoCommonGames { run: run.clone(), baseline: baseline.clone() });
        }
        comparisons.extend(cells.into_iter().filter_map(|((budget, method), Paired { players, games })| {
            let Difference { top1, perplexity } = bootstrap.difference(&games)?;
            let positions = games.iter().map(|[game, _]| game.positions).sum();
            let (run, baseline) = (run.clone(), baseline.clone());
            Some(Comparison { run, baseline, method, budget, players, positions, top1, perplexity })
        }));
    }
    Ok(comparisons)
}

fn pair(run: &Results, baseline: &Results) -> BTreeMap<(usize, Method), Paired> {
    let mut cells = BTreeMap::<_, Paired>::new();
    for player in &run.scores {
        let Some(same_player) = baseline.scores.iter().find(|other| other.name == player.name) else { continue };
        for (cell, scores) in &player.scores {
            let games = Vec::from_iter(
                same_player.scores.get(cell).into_iter().flat_map(|other| shared_games(scores, other, None)),
            );
            if !games.is_empty() {
                let paired = cells.entry(*cell).or_default();
                paired.players += 1;
                paired.games.extend(games);
            }
        }
    }
    cells
}
