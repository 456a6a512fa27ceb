//! Every method at every budget for every test player.
//!
//! Players are taken one at a time, so that the cache need hold only one player's positions for
//! the towers to run once for each.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use playlike_data::progress::Unit;
use playlike_data::{History, Window};
use playlike_encoding::{Decision, Rating};
use playlike_eval::{EmbeddingKind, Method, PlacedEmbedding, PlayerScores, Scores};
use playlike_model::{Embedding, Frozen, Habits, Maia1, WithHabits};

use super::{Run, Stage};
use crate::TrainError;
use crate::stages::{Adapter, Prior, Start};

/// A model is `None` only if no method needs it, and Maia-1 also if it is not installed.
pub struct Sweep<'a> {
    pub run: &'a Run<'a>,
    pub population: Option<&'a Frozen>,
    pub enriched: Option<&'a Frozen>,
    pub maia1: Option<Maia1>,
}

struct Subject {
    scores: PlayerScores,
    test: Vec<Decision>,
    /// At the smallest budget.
    start: Option<Embedding>,
    /// The best fit at each budget, for `other-player` to borrow.
    fitted: BTreeMap<usize, Embedding>,
}

/// One player's games at one budget, and what several methods make of them alike.
struct Lesson<'a> {
    history: &'a History,
    decisions: Vec<Decision>,
    start: Option<Start>,
    fits: BTreeMap<Prior, Embedding>,
}

impl Lesson<'_> {
    fn start(&mut self, adapter: &Adapter) -> Result<Start, TrainError> {
        let start = self.start.take().map_or_else(|| adapter.prototype_start(&self.decisions), Ok)?;
        Ok(self.start.insert(start).clone())
    }

    fn fit(&mut self, adapter: &Adapter, prior: Prior) -> Result<Embedding, TrainError> {
        let start = self.start(adapter)?;
        Ok(match self.fits.entry(prior) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => place.insert(adapter.fit(&start, &self.decisions, prior)?).clone(),
        })
    }
}

impl Sweep<'_> {
    /// The test players' scores, and the embeddings for the map.
    pub fn test_players(&self) -> Result<(Vec<PlayerScores>, Vec<PlacedEmbedding>), TrainError> {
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
            let mut subject = Subject { scores, test, start: None, fitted: BTreeMap::new() };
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
        let embeddings = self.embeddings(&subjects);
        Ok((subjects.into_iter().map(|subject| subject.scores).collect(), embeddings))
    }

    fn frozen(&self, method: Method) -> &Frozen {
        let model = if Stage::behind(method) == Some(Stage::Population) { self.population } else { self.enriched };
        model.expect("the stages behind the sweep's methods were loaded")
    }

    fn score_at(&self, budget: usize, history: &History, subject: &mut Subject) -> Result<(), TrainError> {
        let config = &self.run.config;
        let decisions = history.decisions(config.adapt.window, budget);
        let mut lesson = Lesson { history, decisions, start: None, fits: BTreeMap::new() };
        for method in BTreeSet::from_iter(config.sweep.methods.iter().copied()) {
            let earlier = subject.scores.scores.iter().find(|&(&(_, each), _)| each == method);
            let scores = match (method, earlier) {
                (Method::Maia1 | Method::Population, Some((_, at_any_budget))) => at_any_budget.clone(),
                (Method::Maia1, None) if let Some(maia1) = &self.maia1 => Scores::of(maia1, &subject.test),
                (Method::Maia1 | Method::OtherPlayer, _) => continue,
                (Method::PrototypeUnfrozen, _) if !config.unfrozen.runs_at(budget) => continue,
                _ => self.score(method, &mut lesson, &subject.test)?,
            };
            subject.scores.scores.insert((budget, method), scores);
        }
        subject.start = subject.start.take().or(lesson.start.map(|start| start.embedding));
        subject.fitted.extend(lesson.fits.pop_last().map(|(_, fitted)| (budget, fitted)));
        Ok(())
    }

    fn score(&self, method: Method, lesson: &mut Lesson, test: &[Decision]) -> Result<Scores, TrainError> {
        let (frozen, config) = (self.frozen(method), &self.run.config);
        let adapter = Adapter::new(frozen, config);
        let embedding = match method {
            Method::Maia1 | Method::Population | Method::OtherPlayer => {
                return Ok(Scores::of(&frozen.predictor(None), test));
            }
            Method::StrengthInit => adapter.strength_start(&lesson.decisions).embedding,
            Method::PrototypeInit => lesson.start(&adapter)?.embedding,
            Method::PopulationStrength | Method::Strength => {
                adapter.fit(&adapter.strength_start(&lesson.decisions), &lesson.decisions, Prior::Plain)?
            }
            Method::Prototype | Method::PrototypeMemory => lesson.fit(&adapter, Prior::Plain)?,
            Method::PrototypePrior | Method::PrototypePriorMemory => lesson.fit(&adapter, Prior::Learned)?,
            Method::PrototypeUnfrozen => {
                let start = lesson.start(&adapter)?.embedding;
                let personal = adapter.fit_unfrozen(&start, &lesson.decisions, &config.unfrozen)?;
                let embedding = personal.prototype_embeddings().swap_remove(0);
                return Ok(Scores::of(&Frozen::new(personal, 0).predictor(Some(&embedding)), test));
            }
        };
        let habits: Option<Habits> = matches!(method, Method::PrototypeMemory | Method::PrototypePriorMemory)
            .then(|| adapter.habits(&embedding, lesson.history, &lesson.decisions));
        Ok(Scores::of(&WithHabits(frozen.predictor(Some(&embedding)), habits.as_ref()), test))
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

    fn embeddings(&self, subjects: &[Subject]) -> Vec<PlacedEmbedding> {
        let Some(model) = self.enriched.map(Frozen::model) else { return Vec::new() };
        let place = |name: &String, rating: Rating, kind, Embedding(values)| PlacedEmbedding {
            name: name.clone(),
            rating,
            kind,
            values,
        };
        let prototypes = model.prototypes.iter().zip(model.prototype_embeddings());
        let prototypes = prototypes.map(|(each, own)| place(&each.name, each.rating, EmbeddingKind::Prototype, own));
        let unseen = subjects.iter().flat_map(|Subject { scores, start, fitted, .. }| {
            let both = [(EmbeddingKind::Start, start.as_ref()), (EmbeddingKind::Fitted, fitted.values().next())];
            both.into_iter().filter_map(|(kind, own)| Some(place(&scores.name, scores.rating, kind, own?.clone())))
        });
        prototypes.chain(unseen).collect()
    }
}
