//! What each method makes of one player's games at one budget.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use playlike_chess::Decision;
use playlike_data::History;
use playlike_eval::{Method, Scores};
use playlike_model::{Embedding, Frozen, Habits, WithHabits};

use super::{Exam, Subject, Sweep};
use crate::TrainError;
use crate::stages::{Adapter, Prior, Start};

/// The games, and the work that several methods share.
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
    pub(super) fn score_at(
        &self,
        budget: usize,
        history: &History,
        exam: &Exam,
        subject: &mut Subject,
    ) -> Result<(), TrainError> {
        let config = &self.run.config;
        let decisions = history.decisions(config.adapt.window, budget);
        let mut lesson = Lesson { history, decisions, start: None, fits: BTreeMap::new() };
        let judge = || self.judge.expect("a sweep with Regan's methods has a judge");
        for method in config.sweep.rows() {
            let earlier = subject.scores.scores.iter().find(|&(&(_, each), _)| each == method);
            let scores = match (method, earlier) {
                (Method::ReganRating | Method::Maia1 | Method::Population, Some((_, at_any_budget))) => {
                    at_any_budget.clone()
                }
                (Method::ReganRating, None) => exam.score(&judge().at_rating())?,
                (Method::Regan, _) => exam.score(&judge().fitted_to(&lesson.decisions, config.regan.fit)?)?,
                (Method::Maia1, None) if let Some(maia1) = &self.maia1 => exam.score(maia1)?,
                (Method::Maia1 | Method::OtherPlayer, _) => continue,
                (Method::PrototypeUnfrozen, _) if !config.unfrozen.runs_at(budget) => continue,
                _ => self.score_network(method, &mut lesson, exam)?,
            };
            subject.scores.scores.insert((budget, method), scores);
        }
        subject.start = subject.start.take().or(lesson.start.map(|start| start.embedding));
        subject.fitted.extend(lesson.fits.pop_last().map(|(_, fitted)| (budget, fitted)));
        Ok(())
    }

    fn score_network(&self, method: Method, lesson: &mut Lesson, exam: &Exam) -> Result<Scores, TrainError> {
        let (frozen, config) = (self.frozen(method), &self.run.config);
        let adapter = Adapter::new(frozen, config);
        let embedding = match method {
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
                return exam.score(&Frozen::new(personal, 0).predictor(Some(&embedding)));
            }
            _ => return exam.score(&frozen.predictor(None)),
        };
        let habits: Option<Habits> = matches!(method, Method::PrototypeMemory | Method::PrototypePriorMemory)
            .then(|| adapter.habits(&embedding, lesson.history, &lesson.decisions));
        exam.score(&WithHabits(frozen.predictor(Some(&embedding)), habits.as_ref()))
    }
}
