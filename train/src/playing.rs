//! A model that is ready to predict, as the population or as one player. Every use outside training goes
//! through here, so that they all give the same probabilities.

use std::path::Path;

use playlike_chess::{Prediction, Predictor, Rating, Situation};
use playlike_model::backbone::maia1::Maia1;
use playlike_model::{FittedPlayer, Frozen, WithMemory};

use crate::TrainError;
use crate::models::{AnyModel, load_player};

pub enum ReadyModel {
    Network(Box<Frozen>),
    Maia1(Maia1),
}

impl ReadyModel {
    pub fn new(model: AnyModel, cache_bytes: usize) -> Self {
        match model {
            AnyModel::Network(model) => Self::Network(Frozen::new(*model, cache_bytes).into()),
            AnyModel::Maia1(maia1) => Self::Maia1(maia1),
        }
    }

    /// For the uses that need embeddings.
    pub fn frozen(&self) -> Result<&Frozen, TrainError> {
        match self {
            Self::Network(frozen) => Ok(frozen),
            Self::Maia1(_) => Err(TrainError::NoEmbeddings),
        }
    }

    pub fn load_player(&self, path: &Path) -> Result<FittedPlayer, TrainError> {
        load_player(path, self.frozen()?.model())
    }

    /// `player` must belong to this model.
    pub fn predict_as(&self, player: Option<&FittedPlayer>, situations: &[&Situation]) -> Vec<Prediction> {
        match self {
            Self::Network(frozen) => {
                let network = frozen.predictor(player.map(|player| &player.embedding));
                WithMemory(network, player.and_then(|player| player.memory.as_ref())).predict(situations)
            }
            Self::Maia1(maia1) => maia1.predict(situations),
        }
    }
}

pub struct PlayerPolicy {
    pub model: ReadyModel,
    pub player: Option<FittedPlayer>,
}

impl PlayerPolicy {
    pub fn new(model: AnyModel, player_file: Option<&Path>) -> Result<Self, TrainError> {
        // Positions seldom repeat within one pass, so nothing is cached.
        let model = ReadyModel::new(model, 0);
        Ok(Self { player: player_file.map(|path| model.load_player(path)).transpose()?, model })
    }

    /// The rating to play at if none is given.
    pub fn rating(&self) -> Rating {
        self.player.as_ref().map_or(Rating::TYPICAL, |player| player.about.rating)
    }
}

impl Predictor for PlayerPolicy {
    fn predict(&self, situations: &[&Situation]) -> Vec<Prediction> {
        self.model.predict_as(self.player.as_ref(), situations)
    }
}
