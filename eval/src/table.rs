//! From each player's scores to one row for each method and budget.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use playlike_encoding::Rating;
use serde::{Deserialize, Serialize};

use crate::{Difference, Method, Metrics, Scores, Tally, paired_difference};

/// What each row is compared with.
pub const BASELINES: [Method; 2] = [Method::Population, Method::OtherPlayer];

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

/// One player's scores, all on the same test positions.
#[derive(Clone, Debug)]
pub struct PlayerScores {
    pub name: String,
    /// The mean over the test positions.
    pub rating: Rating,
    /// By budget and method. A budget that the player cannot fill is absent.
    pub scores: BTreeMap<(usize, Method), Scores>,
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
    /// Over the players who have every budget, for curves across budgets.
    pub common: Option<Group>,
    /// This row less each baseline, on the same positions.
    pub versus: BTreeMap<Method, Difference>,
}

/// Ordered by budget, then method.
pub fn rows(players: &[PlayerScores]) -> Vec<Row> {
    let cells: BTreeSet<(usize, Method)> = players.iter().flat_map(|player| player.scores.keys().copied()).collect();
    let budgets_of = |player: &PlayerScores| player.scores.keys().map(|&(budget, _)| budget).collect::<BTreeSet<_>>();
    let budgets: BTreeSet<usize> = players.iter().flat_map(budgets_of).collect();

    let row = |&(budget, method): &(usize, Method)| {
        let group = |belongs: &dyn Fn(&PlayerScores) -> bool| {
            let members = players.iter().filter(|player| belongs(player));
            let totals: Vec<Tally> =
                members.filter_map(|player| player.scores.get(&(budget, method))).map(Scores::total).collect();
            (!totals.is_empty())
                .then(|| Group { players: totals.len(), metrics: totals.into_iter().sum::<Tally>().metrics() })
        };
        let category = |category| Some((category, group(&|player| Category::of(player.rating) == category)?));
        let versus =
            |baseline| Some((baseline, paired_difference(&paired_games(players, budget, [method, baseline]))?));
        Some(Row {
            method,
            budget,
            overall: group(&|_| true)?,
            categories: Category::ALL.into_iter().filter_map(category).collect(),
            common: group(&|player| budgets_of(player) == budgets),
            versus: BASELINES.into_iter().filter(|&baseline| baseline != method).filter_map(versus).collect(),
        })
    };
    cells.iter().filter_map(row).collect()
}

/// Each game that both methods were scored on.
fn paired_games(players: &[PlayerScores], budget: usize, methods: [Method; 2]) -> Vec<[Tally; 2]> {
    let mut games = Vec::new();
    for player in players {
        if let [Some(model), Some(baseline)] = methods.map(|method| player.scores.get(&(budget, method))) {
            games.extend(model.0.iter().filter_map(|(game, &tally)| Some([tally, *baseline.0.get(game)?])));
        }
    }
    games
}
