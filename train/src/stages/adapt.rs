//! Adapting to an unseen player (Maia4All, section 3.3): where their embedding starts, and fitting it.

use std::sync::Once;

use playlike_chess::{Decision, Prediction, Rating};
use playlike_core::seed::Seed;
use playlike_model::{Adaptable, KnnMemory, LearnedMemory, MatcherKind, Memory, Pace, Prototype, PrototypeShare};
use playlike_nn::Embedding;
use playlike_recipe::{DMatrix, EmbeddingFitter, FitMethod, Individual, Init, Prototypes};

use crate::TrainError;
use crate::config::{AdaptConfig, Config, MemoryKind};

/// Newton's method takes the eigenvectors of an E x E matrix at every step, and the learned prior once.
const WIDEST_FOR_NEWTON: usize = 1024;

/// Some people are unusual. A prior that has to be widened this much is at fault itself.
const WIDENING_WORTH_A_WARNING: f64 = 64.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Prior {
    /// The sphere of `adapt.prior` for Newton's method, and none for Adam.
    Plain,
    /// Shaped as the prototypes' embeddings are. The model must have prototypes.
    Learned,
}

/// Every method takes the player's decisions, which must not be empty.
pub struct PlayerFitter<'a> {
    pub model: &'a dyn Adaptable,
    pub config: AdaptConfig,
    pub(crate) embeddings: EmbeddingFitter,
    names: Vec<String>,
    prototypes: Prototypes,
}

impl<'a> PlayerFitter<'a> {
    pub fn new(model: &'a dyn Adaptable, Config { adapt: config, precision, seed, .. }: &Config) -> Self {
        let seed = Seed(*seed).named("adapt");
        let embeddings = EmbeddingFitter {
            method: config.optimiser,
            optimisation: config.optimisation(),
            precision: *precision,
            seed,
        };
        let with_rating = |(Prototype { name, rating }, own)| (name, (own, model.rating_embedding(rating)));
        let (names, table): (Vec<_>, Vec<_>) = model.prototypes().into_iter().map(with_rating).unzip();
        Self { model, config: config.clone(), embeddings, names, prototypes: Prototypes::new(table) }
    }

    pub fn has_prototypes(&self) -> bool {
        !self.prototypes.is_empty()
    }

    /// Strength-informed: the population embedding of the player's mean rating (equation 9).
    pub fn strength_start(&self, decisions: &[Decision]) -> Init {
        self.model.rating_embedding(Decision::mean_rating(decisions)).into()
    }

    /// Prototype-informed: the weighted mean of the embeddings of the matcher's top k.
    pub fn prototype_start(&self, matcher: MatcherKind, decisions: &[Decision]) -> Result<Init, TrainError> {
        let AdaptConfig { top_k, temperature, learned_prior, .. } = self.config;
        let logits = self.model.match_prototypes(matcher, decisions).ok_or(match matcher {
            MatcherKind::Network => TrainError::NoMatcher,
            MatcherKind::Likelihood => TrainError::NoLikelihoodMatcher,
        })?;
        Ok(self.prototypes.init(
            &logits,
            top_k.get(),
            temperature,
            self.strength_start(decisions).embedding,
            learned_prior,
        ))
    }

    pub fn shares_in(&self, start: &Init) -> Vec<PrototypeShare> {
        start
            .weights
            .iter()
            .map(|&(number, weight)| PrototypeShare { name: self.names[number].clone(), weight })
            .collect()
    }

    pub fn fit(&self, start: &Init, decisions: &[Decision], prior: Prior) -> Result<Embedding, TrainError> {
        Ok(self.fit_all(&[(start, decisions)], prior)?.remove(0))
    }

    /// Fits several players' embeddings. With Newton's method they share their batches.
    pub fn fit_all(&self, players: &[(&Init, &[Decision])], prior: Prior) -> Result<Vec<Embedding>, TrainError> {
        let (mut all, mut individuals) = (Vec::new(), Vec::new());
        for &(start, decisions) in players {
            let start = if prior == Prior::Learned { &start.prior_mean } else { &start.embedding };
            individuals.push(Individual { start, rows: all.len()..all.len() + decisions.len() });
            all.extend(decisions);
        }
        all.iter().try_for_each(|each: &&Decision| self.model.check(&each.situation))?;
        let (precision, observations) = (self.precision(prior)?, self.model.observe(&all));
        let (Prior::Learned, Some(learned)) = (prior, &precision) else {
            return Ok(self.embeddings.fit(&*observations, &individuals, precision)?);
        };
        let (embeddings, factors): (_, Vec<f64>) =
            self.embeddings.fit_widening(&*observations, &individuals, learned.clone())?.into_iter().unzip();
        if let Some(factor) = factors.into_iter().find(|&factor| factor >= WIDENING_WORTH_A_WARNING) {
            static SAID: Once = Once::new();
            SAID.call_once(|| {
                tracing::warn!(
                    "the learned prior is too narrow for these games, so its variance is multiplied by {factor}. \
                     A longer enrichment, or a higher `enrich.embedding_learning_rate`, would give a better one"
                );
            });
        }
        Ok(embeddings)
    }

    /// What is kept of a player beside their embedding: a memory if a kind is given, and their pace if any move was
    /// timed. `played` are in the order that they were made.
    pub fn remember(
        &self,
        embedding: &Embedding,
        kind: Option<MemoryKind>,
        played: &[Decision],
    ) -> (Option<Memory>, Option<Pace>) {
        if kind.is_none() && played.iter().all(|each| each.think_time.is_none()) {
            return (None, None);
        }
        let predictions =
            self.model.predict_as(Some(embedding), &Vec::from_iter(played.iter().map(|each| &each.situation)));
        (kind.map(|kind| self.memory_of(kind, played, &predictions)), Pace::of(played, &predictions))
    }

    pub(super) fn memory_of(&self, kind: MemoryKind, played: &[Decision], predictions: &[Prediction]) -> Memory {
        match self.model.memory_network().filter(|_| kind == MemoryKind::Learned) {
            Some(network) => Memory::Learned(LearnedMemory::learn(network, played, predictions).into()),
            None => Memory::Knn(KnnMemory::learn(self.config.memory.config(), played, predictions)),
        }
    }

    pub(crate) fn precision(&self, prior: Prior) -> Result<Option<DMatrix<f64>>, TrainError> {
        match (prior, self.model.rating_embedding(Rating::TYPICAL).0.len()) {
            (Prior::Plain, _) if self.config.optimiser == FitMethod::Adam => Ok(None),
            (_, width) if width > WIDEST_FOR_NEWTON => Err(TrainError::TooWideForNewton(width)),
            (Prior::Plain, width) => Ok(Some(DMatrix::identity(width, width) * self.config.prior)),
            (Prior::Learned, _) => Ok(Some(self.prototypes.precision(self.config.learned_prior))),
        }
    }
}
