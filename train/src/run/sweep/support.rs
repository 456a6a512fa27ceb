//! What each method makes of one player's games at one budget.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use playlike_chess::{Conditions, Decision};
use playlike_data::History;
use playlike_eval::{Book, Method, Scores};
use playlike_model::{Frozen, MatcherKind, Personal, PlayerFile, PlayingAs};
use playlike_nn::Embedding;
use playlike_regan::Valuer;
use playlike_regan::analysis::BuiltInSearch;
use playlike_regan::policy::{Reweighted, Reweighting};

use super::test_set::WithoutClocks;
use super::{PLAYERS_FOLDER, PlayerResult, Sweep, TestSet};
use crate::TrainError;
use crate::personalise::ModelIdentity;
use crate::stages::{Init, MemoryKind, PlayerFitter, Prior, fit_unfrozen};

/// The games, and the work that several methods share.
struct SupportSet<'a> {
    history: &'a History,
    decisions: Vec<Decision>,
    starts: BTreeMap<MatcherKind, Init>,
    fits: BTreeMap<Prior, Embedding>,
}

impl SupportSet<'_> {
    fn start(&mut self, fitter: &PlayerFitter, matcher: MatcherKind) -> Result<Init, TrainError> {
        Ok(match self.starts.entry(matcher) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => place.insert(fitter.prototype_start(matcher, &self.decisions)?).clone(),
        })
    }

    /// The plain fit is the paper's, and so has the paper's matcher.
    fn fit(&mut self, fitter: &PlayerFitter, prior: Prior) -> Result<Embedding, TrainError> {
        let start =
            self.start(fitter, if prior == Prior::Plain { MatcherKind::Network } else { fitter.config.matcher() })?;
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
        let mut support = SupportSet { history, decisions, starts: BTreeMap::new(), fits: BTreeMap::new() };
        let judge = || self.judge.expect("a sweep whose methods need an engine has a judge");
        for method in config.sweep.rows() {
            let earlier = result.scores.scores.iter().find(|&(&(_, each), _)| each == method);
            let scores = match (method, earlier) {
                (_, Some((_, at_any_budget))) if !method.reads_the_history() => at_any_budget.clone(),
                (Method::ReganRating, _) => test_set.score_filtered(&judge().at_rating())?,
                (Method::Regan, _) => {
                    test_set.score_filtered(&judge().fitted_to(&support.decisions, config.regan.fit)?)?
                }
                _ if let Some(model) = self.baselines.get(&method) => test_set.score(&PlayingAs(&**model, None))?,
                (Method::Search, _) => {
                    self.score_with_values(method, &BuiltInSearch::default(), &mut support, test_set)?
                }
                (Method::EngineRating | Method::Engine, _) => {
                    self.score_with_values(method, judge(), &mut support, test_set)?
                }
                (Method::Maia1 | Method::Maia1Blend | Method::Maia3, _) => continue,
                (Method::OtherPlayer | Method::OtherPlayerMemory, _) => continue,
                (Method::PrototypeUnfrozen, _) if !config.unfrozen.runs_at(budget) => continue,
                _ => self.score_network(method, &mut support, test_set)?,
            };
            result.scores.scores.insert((budget, method), scores);
        }
        result.start = result.start.take().or(support.starts.values().next().map(|start| start.embedding.clone()));
        result.fitted.extend(support.fits.values().next_back().map(|fitted| (budget, fitted.clone())));
        if config.sweep.keep_players { self.keep_player(budget, &mut support) } else { Ok(()) }
    }

    /// As `adapt --no-search` would write them from the same positions.
    fn keep_player(&self, budget: usize, support: &mut SupportSet) -> Result<(), TrainError> {
        let (frozen, history) = (self.frozen(Method::PrototypePriorMemory), support.history);
        let fitter = PlayerFitter::new(frozen, &self.run.config);
        let prior = if fitter.config.learned_prior.enabled { Prior::Learned } else { Prior::Plain };
        let (embedding, start) = (support.fit(&fitter, prior)?, support.start(&fitter, fitter.config.matcher())?);
        let model = ModelIdentity::new(frozen.model().checksum(), &self.run.folder);
        let player = fitter.player_of(&model, history, &support.decisions, &start, embedding);
        let folder = self.folder.join(PLAYERS_FOLDER).join(budget.to_string());
        Ok(player.save(&folder.join(PlayerFile::file_name(history.name())))?)
    }

    fn score_with_values(
        &self,
        method: Method,
        valuer: &dyn Valuer,
        support: &mut SupportSet,
        test_set: &TestSet,
    ) -> Result<Scores, TrainError> {
        let fitter = PlayerFitter::new(self.frozen(method), &self.run.config);
        let (embedding, kind) = (support.fit(&fitter, Prior::Learned)?, fitter.config.memory.kind());
        let played = support.history.with_openings(&support.decisions);
        let reweighting = match method {
            Method::EngineRating => Reweighting::by_rating(valuer.source()),
            _ => fitter.weigh(&embedding, Some(kind), &played, valuer, self.run.progress)?,
        };
        let reweighting = if method == Method::Search { reweighting.in_play() } else { reweighting };
        score_with_memory(&fitter, &embedding, kind, &played, Some((valuer, reweighting)), test_set)
    }

    fn score_network(
        &self,
        method: Method,
        support: &mut SupportSet,
        test_set: &TestSet,
    ) -> Result<Scores, TrainError> {
        let (frozen, config) = (self.frozen(method), &self.run.config);
        let fitter = PlayerFitter::new(frozen, config);
        let by_rating = fitter.strength_start(&support.decisions);
        let embedding = match method {
            Method::StrengthInit => by_rating.embedding,
            Method::NoClock => return test_set.score(&WithoutClocks(frozen.predictor(Some(&by_rating.embedding)))),
            Method::Book => {
                let played = support.history.with_openings(&support.decisions);
                return test_set.score(&Book::new(frozen.predictor(Some(&by_rating.embedding)), &played));
            }
            Method::PrototypeInit => support.start(&fitter, MatcherKind::Network)?.embedding,
            Method::LikelihoodInit => support.start(&fitter, MatcherKind::Likelihood)?.embedding,
            Method::PopulationStrength | Method::Strength => {
                fitter.fit(&by_rating, &support.decisions, Prior::Plain)?
            }
            Method::Prototype | Method::PrototypeMemory => support.fit(&fitter, Prior::Plain)?,
            Method::PrototypePrior | Method::PrototypePriorKnn | Method::PrototypePriorMemory => {
                support.fit(&fitter, Prior::Learned)?
            }
            Method::PrototypeUnfrozen => {
                let start = support.start(&fitter, MatcherKind::Network)?.embedding;
                let personal = fit_unfrozen(frozen.model(), &start, &support.decisions, config)?;
                let embedding = personal.prototype_embeddings().swap_remove(0);
                return test_set.score(&Frozen::new(personal, 0).predictor(Some(&embedding)));
            }
            _ => return test_set.score(&frozen.predictor(None)),
        };
        let kind = match method {
            Method::PrototypePriorKnn => MemoryKind::Knn,
            Method::PrototypeMemory | Method::PrototypePriorMemory => fitter.config.memory.kind(),
            _ => return test_set.score(&frozen.predictor(Some(&embedding))),
        };
        score_with_memory(&fitter, &embedding, kind, &support.history.with_openings(&support.decisions), None, test_set)
    }
}

/// With a memory of `played`, and the pace of those moves. `values` then correct it, if given.
pub(super) fn score_with_memory(
    fitter: &PlayerFitter,
    embedding: &Embedding,
    kind: MemoryKind,
    played: &[Decision],
    values: Option<(&dyn Valuer, Reweighting)>,
    test_set: &TestSet,
) -> Result<Scores, TrainError> {
    let (memory, pace) = fitter.remember(embedding, Some(kind), played);
    let base = PlayingAs(fitter.model, Some(embedding));
    let personal = Personal { base, memory: memory.as_ref(), pace: pace.as_ref(), usual: Conditions::default() };
    test_set.score(&Reweighted::new(personal, values))
}
