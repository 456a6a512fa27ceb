//! One player's scores, and pairing two sets of them game by game.

use std::collections::{BTreeMap, BTreeSet};

use playlike_chess::Rating;
use serde::{Deserialize, Serialize};

use crate::{Method, Scores, Slice, Tally};

/// One player's scores, all on the same test positions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlayerScores {
    pub name: String,
    /// The mean over the test positions.
    pub rating: Rating,
    /// By budget and method. A budget that the player cannot fill is absent.
    #[serde(with = "as_list")]
    pub scores: BTreeMap<(usize, Method), Scores>,
}

impl PlayerScores {
    pub(crate) fn budgets(&self) -> BTreeSet<usize> {
        self.scores.keys().map(|&(budget, _)| budget).collect()
    }

    pub(crate) fn paired_games(&self, budget: usize, methods: [Method; 2], slice: Option<Slice>) -> Vec<[Tally; 2]> {
        let [model, baseline] = methods.map(|method| self.scores.get(&(budget, method)));
        model.zip(baseline).map_or(Vec::new(), |(model, baseline)| shared_games(model, baseline, slice))
    }
}

/// Each game that both methods were scored on, for [`crate::paired_difference`].
pub fn paired_games<'a>(
    players: impl IntoIterator<Item = &'a PlayerScores>,
    budget: usize,
    methods: [Method; 2],
) -> Vec<[Tally; 2]> {
    players.into_iter().flat_map(|player| player.paired_games(budget, methods, None)).collect()
}

/// A game that was cut or filtered differently on the two sides is not the same test, and is left out.
pub(crate) fn shared_games(model: &Scores, baseline: &Scores, slice: Option<Slice>) -> Vec<[Tally; 2]> {
    let Some((model, baseline)) = model.games_in(slice).zip(baseline.games_in(slice)) else { return Vec::new() };
    let pairs = model.iter().filter_map(|(game, &tally)| Some([tally, *baseline.get(game)?]));
    pairs.filter(|[model, baseline]| model.positions == baseline.positions).collect()
}

/// The key of a JSON object cannot be a pair.
mod as_list {
    use std::collections::BTreeMap;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::{Method, Scores};

    type Cells = BTreeMap<(usize, Method), Scores>;

    #[derive(Serialize, Deserialize)]
    struct Cell<S> {
        method: Method,
        budget: usize,
        #[serde(rename = "tallies")]
        scores: S,
    }

    pub fn serialize<S: Serializer>(cells: &Cells, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(cells.iter().map(|(&(budget, method), scores)| Cell { method, budget, scores }))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Cells, D::Error> {
        let cells = Vec::<Cell<Scores>>::deserialize(deserializer)?;
        Ok(cells.into_iter().map(|cell| ((cell.budget, cell.method), cell.scores)).collect())
    }
}
