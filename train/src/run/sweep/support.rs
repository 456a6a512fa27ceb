//! What each method makes of one player's games at one budget.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use playlike_chess::Decision;
use playlike_data::History;
use playlike_eval::{Method, Scores};
use playlike_model::{Frozen, KnnMemory, PlayingAs, WithMemory};
use playlike_nn::Embedding;

use super::{PlayerResult, Sweep, TestSet};
use crate::TrainError;
use crate::stages::{Init, PlayerFitter, Prior, fit_unfrozen};

/// The games, and the work that several methods share.
struct SupportSet<'a> {
    history: &'a History,
    decisions: Vec<Decision>,
    start: Option<Init>,
    fits: BTreeMap<Prior, Embedding>,
}

impl SupportSet<'_> {
    fn start(&mut self, fitter: &PlayerFitter) -> Result<Init, TrainError> {
        let start = self.start.take().map_or_else(|| fitter.prototype_start(&self.decisions), Ok)?;
        Ok(self.start.insert(start).clone())
    }

    fn fit(&mut self, fitter: &PlayerFitter, prior: Prior) -> Result<Embedding, TrainError> {
        let start = self.start(fitter)?;
        Ok(match self.fits.entry(prior) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => place.insert(fitter.fit(&start, &self.decisions, prior)?).clone(),
        })
    }
}

impl Sweep<'_> {
    pub(super) fn score_at(
        &self,
        budget: usize,
        history: &History,
        test_set: &TestSet,
        result: &mut PlayerResult,
    ) -> Result<(), TrainError> {
        let config = &self.run.config;
        let decisions = history.decisions(config.adapt.window, budget);
        let mut support = SupportSet { history, decisions, start: None, fits: BTreeMap::new() };
        let judge = || self.judge.expect("a sweep with Regan's methods has a judge");
        for method in config.sweep.rows() {
            let earlier = result.scores.scores.iter().find(|&(&(_, each), _)| each == method);
            let scores = match (method, earlier) {
                (
                    Method::ReganRating | Method::Maia1 | Method::Maia3 | Method::Population,
                    Some((_, at_any_budget)),
                ) => at_any_budget.clone(),
                (Method::ReganRating, None) => test_set.score(&judge().at_rating())?,
                (Method::Regan, _) => test_set.score(&judge().fitted_to(&support.decisions, config.regan.fit)?)?,
                _ if let Some(model) = self.baselines.get(&method) => test_set.score(&PlayingAs(&**model, None))?,
                (Method::Maia1 | Method::Maia3 | Method::OtherPlayer, _) => continue,
                (Method::PrototypeUnfrozen, _) if !config.unfrozen.runs_at(budget) => continue,
                _ => self.score_network(method, &mut support, test_set)?,
            };
            result.scores.scores.insert((budget, method), scores);
        }
        result.start = result.start.take().or(support.start.map(|start| start.embedding));
        result.fitted.extend(support.fits.pop_last().map(|(_, fitted)| (budget, fitted)));
        Ok(())
    }

    fn score_network(
        &self,
        method: Method,
        support: &mut SupportSet,
        test_set: &TestSet,
    ) -> Result<Scores, TrainError> {
        let (frozen, config) = (self.frozen(method), &self.run.config);
        let fitter = PlayerFitter::new(frozen, config);
        let embedding = match method {
            Method::StrengthInit => fitter.strength_start(&support.decisions).embedding,
            Method::PrototypeInit => support.start(&fitter)?.embedding,
            Method::PopulationStrength | Method::Strength => {
                fitter.fit(&fitter.strength_start(&support.decisions), &support.decisions, Prior::Plain)?
            }
            Method::Prototype | Method::PrototypeMemory => support.fit(&fitter, Prior::Plain)?,
            Method::PrototypePrior | Method::PrototypePriorMemory => support.fit(&fitter, Prior::Learned)?,
            Method::PrototypeUnfrozen => {
                let start = support.start(&fitter)?.embedding;
                let personal = fit_unfrozen(frozen.model(), &start, &support.decisions, config)?;
                let embedding = personal.prototype_embeddings().swap_remove(0);
                return test_set.score(&Frozen::new(personal, 0).predictor(Some(&embedding)));
            }
            _ => return test_set.score(&frozen.predictor(None)),
        };
        let memory: Option<KnnMemory> = matches!(method, Method::PrototypeMemory | Method::PrototypePriorMemory)
            .then(|| fitter.memory(&embedding, support.history, &support.decisions));
        test_set.score(&WithMemory(frozen.predictor(Some(&embedding)), memory.as_ref()))
    }
}
