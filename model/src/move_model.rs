//! What the commands ask of a model, whether it was trained here or released by someone else.

use std::any::Any;

use playlike_chess::shakmaty::Move;
use playlike_chess::{Decision, Prediction, Predictor, Rating, Situation, ThinkTime};
use playlike_nn::{Conditioned, Embedding};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{MemoryNetwork, ModelError, Pace};

/// One of the players, each with many games, whom a model has learned an embedding for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prototype {
    pub name: String,
    pub rating: Rating,
}

/// How a history is scored against the prototypes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MatcherKind {
    /// The paper's: a transformer that the matcher stage trains.
    Network,
    /// By its likelihood under each one's embedding. It needs squares as tokens.
    Likelihood,
}

pub trait MoveModel: Send + Sync {
    /// As `player`, or with `None` as anyone of each situation's two ratings.
    fn predict_as(&self, player: Option<&Embedding>, situations: &[&Situation]) -> Vec<Prediction>;

    /// Fails if `situation` lacks an input that this model needs.
    fn check(&self, _situation: &Situation) -> Result<(), ModelError> {
        Ok(())
    }

    /// As [`Predictor::think_times`], for someone of this pace.
    fn think_times(&self, _: &Situation, _: &Prediction, _: &[Move], _pace: Option<&Pace>) -> Option<Vec<ThinkTime>> {
        None
    }

    /// Fails if the model has no embeddings.
    fn adaptable(&self) -> Result<&dyn Adaptable, ModelError>;
}

/// A model that an embedding makes one player's.
pub trait Adaptable: MoveModel + Any {
    /// Identifies all that an embedding's meaning depends on.
    fn checksum(&self) -> String;

    /// That of anyone with this rating (Maia4All, equation 9).
    fn rating_embedding(&self, rating: Rating) -> Embedding;

    /// These decisions as rows, in order, to fit embeddings to.
    fn observe(&self, decisions: &[&Decision]) -> Box<dyn Conditioned + '_>;

    /// The keys of `[adapt]` that suit this model.
    fn adapt_settings(&self) -> Map<String, Value>;

    fn prototypes(&self) -> Vec<(Prototype, Embedding)> {
        Vec::new()
    }

    fn has_matcher(&self, _kind: MatcherKind) -> bool {
        false
    }

    /// The matcher's logit for each prototype, given one player's decisions. `None` if there is no such matcher.
    fn match_prototypes(&self, _kind: MatcherKind, _decisions: &[Decision]) -> Option<Vec<f32>> {
        None
    }

    fn memory_network(&self) -> Option<&MemoryNetwork> {
        None
    }

    /// Sets the size of the cache of positions, and says how many it then holds.
    fn resize_cache(&self, _bytes: usize) -> usize {
        0
    }
}

/// A model as one player, or as the population.
#[derive(Clone, Copy)]
pub struct PlayingAs<'a>(pub &'a dyn MoveModel, pub Option<&'a Embedding>);

impl Predictor for PlayingAs<'_> {
    fn predict(&self, situations: &[&Situation]) -> Vec<Prediction> {
        self.0.predict_as(self.1, situations)
    }

    fn check(&self, situation: &Situation) -> Result<(), String> {
        self.0.check(situation).map_err(|error| error.to_string())
    }

    fn think_times(&self, situation: &Situation, prediction: &Prediction, moves: &[Move]) -> Option<Vec<ThinkTime>> {
        self.0.think_times(situation, prediction, moves, None)
    }
}
