//! Every method at every budget for every test player.
//!
//! Players are taken one at a time, so that the cache need hold only one player's positions for
//! the towers to run once for each.

use std::collections::{BTreeMap, BTreeSet};

use playlike_data::progress::Unit;
use playlike_data::{History, Window};
use playlike_encoding::Decision;
use playlike_eval::{Method, PlayerScores, Scores};
use playlike_model::{Embedding, Frozen};

use super::{Run, Stage};
use crate::TrainError;
use crate::stages::Adapter;

/// A model is `None` only if no method needs it.
pub struct Sweep<'a> {
    pub run: &'a Run<'a>,
    pub population: Option<&'a Frozen>,
    pub enriched: Option<&'a Frozen>,
}

struct Subject {
    scores: PlayerScores,
    test: Vec<Decision>,
    /// The `prototype` method's embedding at each budget, for `other-player` to borrow.
    fitted: BTreeMap<usize, Embedding>,
}

impl Sweep<'_> {
    pub fn scores(&self) -> Result<Vec<PlayerScores>, TrainError> {
        let Run { config, players, progress, .. } = self.run;
        let budgets: BTreeSet<usize> = config.sweep.budgets.iter().map(|budget| budget.get()).collect();
        let per_player = budgets.iter().fold(0_u64, |sum, &budget| sum.saturating_add(budget as u64));
        let task =
            progress.start("sweep", Unit::Items("positions"), 0, per_player.checked_mul(players.test.len() as u64));

        let mut subjects = Vec::new();
        for name in &players.test {
            task.status(name.escape_debug().to_string());
            let mut earlier = players.test_games.history(name)?;
            earlier.warn_of_undated_games();
            let test = earlier
                .split_off_last(config.test.positions.get())
                .decisions(Window::Recent, config.test.positions.get());
            let scores = PlayerScores {
                name: earlier.name().into(),
                rating: Decision::mean_rating(&test),
                scores: BTreeMap::new(),
            };
            let mut subject = Subject { scores, test, fitted: BTreeMap::new() };
            for &budget in &budgets {
                match earlier.positions() {
                    available if available < budget => {
                        tracing::info!("{name:?} has {available} positions, too few for {budget}")
                    }
                    _ => self.score_at(budget, &earlier, &mut subject)?,
                }
                task.advance(budget as u64);
            }
            subjects.push(subject);
        }
        if config.sweep.methods.contains(&Method::OtherPlayer) {
            self.score_other_players(&mut subjects);
        }
        Ok(subjects.into_iter().map(|subject| subject.scores).collect())
    }

    fn frozen(&self, method: Method) -> &Frozen {
        let model = if Stage::behind(method) == Stage::Population { self.population } else { self.enriched };
        model.expect("the stages behind the sweep's methods were loaded")
    }

    fn score_at(&self, budget: usize, earlier: &History, subject: &mut Subject) -> Result<(), TrainError> {
        let config = &self.run.config;
        let decisions = earlier.decisions(config.adapt.window, budget);
        let mut prototype_start: Option<Embedding> = None;

        for method in BTreeSet::from_iter(config.sweep.methods.iter().copied()) {
            let frozen = self.frozen(method);
            let adapter = Adapter::new(frozen, config);
            let score =
                |frozen: &Frozen, player: Option<&Embedding>| Scores::of(&frozen.predictor(player), &subject.test);
            let by_strength = || adapter.strength_start(&decisions).embedding;
            let mut by_prototypes = || match &prototype_start {
                Some(start) => Ok(start.clone()),
                None => {
                    adapter.prototype_start(&decisions).map(|start| prototype_start.insert(start.embedding).clone())
                }
            };
            let scores = match method {
                Method::Population => score(frozen, None),
                Method::StrengthInit => score(frozen, Some(&by_strength())),
                Method::PrototypeInit => score(frozen, Some(&by_prototypes()?)),
                Method::PopulationStrength | Method::Strength => {
                    score(frozen, Some(&adapter.fit(&by_strength(), &decisions)?))
                }
                Method::Prototype => {
                    let fitted = adapter.fit(&by_prototypes()?, &decisions)?;
                    score(frozen, Some(subject.fitted.entry(budget).or_insert(fitted)))
                }
                Method::PrototypeUnfrozen if config.unfrozen.runs_at(budget) => {
                    let personal = adapter.fit_unfrozen(&by_prototypes()?, &decisions, &config.unfrozen)?;
                    let embedding = personal.prototype_embeddings().swap_remove(0);
                    score(&Frozen::new(personal, 0), Some(&embedding))
                }
                Method::PrototypeUnfrozen | Method::OtherPlayer => continue,
            };
            subject.scores.scores.insert((budget, method), scores);
        }
        Ok(())
    }

    /// A player who is alone at a budget has nobody to borrow from, and is left out of that row.
    fn score_other_players(&self, subjects: &mut [Subject]) {
        for own in 0..subjects.len() {
            for budget in Vec::from_iter(subjects[own].fitted.keys().copied()) {
                let others = subjects
                    .iter()
                    .enumerate()
                    .filter(|&(other, subject)| other != own && subject.fitted.contains_key(&budget));
                let nearest =
                    others.min_by_key(|(_, other)| other.scores.rating.0.abs_diff(subjects[own].scores.rating.0));
                let Some((_, lender)) = nearest else { continue };
                let scores = Scores::of(
                    &self.frozen(Method::OtherPlayer).predictor(Some(&lender.fitted[&budget])),
                    &subjects[own].test,
                );
                subjects[own].scores.scores.insert((budget, Method::OtherPlayer), scores);
            }
        }
    }
}
