//! Every method at every budget for every test player.
//!
//! Players are taken one at a time, so that the cache need hold only one player's positions for
//! the towers to run once for each. A player's scores are saved after each budget, which is how a
//! sweep goes on after an interruption, and how it finds the work of its shards.

mod borrowing;
mod prototypes;
mod result;
mod support;
mod test_set;

use std::collections::BTreeSet;
use std::path::PathBuf;

use playlike_chess::{Decision, Rating};
use playlike_core::Shard;
use playlike_core::progress::Unit;
use playlike_data::History;
use playlike_eval::{EmbeddingKind, Method, PlacedEmbedding};
use playlike_model::Frozen;
use playlike_nn::Embedding;
use playlike_regan::Judge;

pub use self::result::PlayerResult;
use self::test_set::TestSet;
use super::baselines::Baselines;
use super::{Run, Stage};
use crate::TrainError;

/// Holds a folder of player files for each budget, with `sweep.keep_players`.
pub const PLAYERS_FOLDER: &str = "players";

/// A model is `None` only if no method needs it.
pub struct Sweep<'a> {
    pub run: &'a Run<'a>,
    pub population: Option<&'a Frozen>,
    pub enriched: Option<&'a Frozen>,
    pub baselines: Baselines,
    pub judge: Option<&'a Judge<'a>>,
    /// Holds the scores so far. Its name depends on all that they do.
    pub folder: PathBuf,
}

impl Sweep<'_> {
    /// The scores of `shard`'s test players by every method but those that borrow another's model.
    pub fn test_players(&self, shard: Shard) -> Result<Vec<PlayerResult>, TrainError> {
        let Run { config, players, progress, .. } = self.run;
        let budgets: BTreeSet<usize> = config.sweep.budgets.iter().map(|budget| budget.get()).collect();
        let own = players.test.iter().zip(0..).filter(|&(_, number)| shard.owns(number));
        let own = own.map(|(name, number)| (name, self.folder.join(format!("{number}.json"))));
        let own = own
            .map(|(name, path)| Ok((name, PlayerResult::saved_at(&path)?, path)))
            .collect::<Result<Vec<_>, TrainError>>()?;

        let positions =
            |budgets: &BTreeSet<usize>| budgets.iter().fold(0_u64, |sum, &each| sum.saturating_add(each as u64));
        let saved = Vec::from_iter(own.iter().filter_map(|(_, saved, _)| saved.as_ref()));
        if !saved.is_empty() {
            tracing::info!("sweep: going on with the saved scores of {} of {} players", saved.len(), own.len());
        }
        let done = saved.iter().fold(0_u64, |sum, result| sum.saturating_add(positions(&result.budgets_done)));
        let task =
            progress.start("sweep", Unit::Items("positions"), done, positions(&budgets).checked_mul(own.len() as u64));

        let mut results_by_player = Vec::new();
        for (name, saved, path) in own {
            task.status(name.escape_debug().to_string());
            let (mut earlier, positions) = (self.history_of(name)?, config.test.positions.get());
            let test_set = TestSet::new(&earlier.split_off_last(positions), positions, self.judge)?;
            earlier.warn_of_undated_games();
            let mut result =
                saved.unwrap_or_else(|| PlayerResult::new(earlier.name(), Decision::mean_rating(&test_set.decisions)));
            for budget in &budgets - &result.budgets_done {
                match earlier.positions() {
                    available if available < budget => {
                        tracing::info!("{name:?} has {available} positions, too few for {budget}")
                    }
                    _ => self.score_at(budget, &earlier, &test_set, &mut result)?,
                }
                result.budgets_done.insert(budget);
                result.save(&path)?;
                task.advance(budget as u64);
            }
            results_by_player.push(result);
        }
        Ok(results_by_player)
    }

    fn history_of(&self, name: &str) -> Result<History, TrainError> {
        Ok(self.run.players.test_games.history(name)?.with_limits(self.run.config.test.min_clock, None))
    }

    fn frozen(&self, method: Method) -> &Frozen {
        let model = if Stage::behind(method) == Some(Stage::Population) { self.population } else { self.enriched };
        model.expect("the stages behind the sweep's methods were loaded")
    }

    /// For the map.
    pub fn embeddings(&self, results_by_player: &[PlayerResult]) -> Vec<PlacedEmbedding> {
        let Some(model) = self.enriched.map(Frozen::model) else { return Vec::new() };
        let place = |name: &String, rating: Rating, kind, Embedding(values)| PlacedEmbedding {
            name: name.clone(),
            rating,
            kind,
            values,
        };
        let prototypes = model.prototypes.iter().zip(model.prototype_embeddings());
        let prototypes = prototypes.map(|(each, own)| place(&each.name, each.rating, EmbeddingKind::Prototype, own));
        let unseen = results_by_player.iter().flat_map(|PlayerResult { scores, start, fitted, .. }| {
            let both = [(EmbeddingKind::Start, start.as_ref()), (EmbeddingKind::Fitted, fitted.values().next())];
            both.into_iter().filter_map(|(kind, own)| Some(place(&scores.name, scores.rating, kind, own?.clone())))
        });
        prototypes.chain(unseen).collect()
    }
}
