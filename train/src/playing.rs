//! A model as the population or as one player. Every use outside training goes through here, so that they all
//! give the same probabilities.

use std::path::Path;

use playlike_chess::shakmaty::Move;
use playlike_chess::{Prediction, Predictor, Rating, Situation, ThinkTime};
use playlike_model::{FittedPlayer, MoveModel, Personal, PlayingAs};

use crate::TrainError;
use crate::models::load_player;

/// `player` must belong to `model`.
pub fn predictor<'a>(model: &'a dyn MoveModel, player: Option<&'a FittedPlayer>) -> impl Predictor + 'a {
    Personal {
        base: PlayingAs(model, player.map(|player| &player.embedding)),
        memory: player.and_then(|player| player.memory.as_ref()),
        pace: player.and_then(|player| player.about.pace.as_ref()),
        usual: player.map(|player| player.about.usual).unwrap_or_default(),
    }
}

/// Fails if one of the situations lacks an input that `predictor` needs.
pub fn check<'a>(
    predictor: &dyn Predictor,
    mut situations: impl Iterator<Item = &'a Situation>,
) -> Result<(), TrainError> {
    situations.try_for_each(|each| predictor.check(each)).map_err(TrainError::MissingInput)
}

pub struct PlayerPolicy {
    pub model: Box<dyn MoveModel>,
    pub player: Option<FittedPlayer>,
}

impl PlayerPolicy {
    pub fn new(model: Box<dyn MoveModel>, player_file: Option<&Path>) -> Result<Self, TrainError> {
        Ok(Self { player: player_file.map(|path| load_player(path, model.adaptable()?)).transpose()?, model })
    }

    /// The rating to play at if none is given.
    pub fn rating(&self) -> Rating {
        self.player.as_ref().map_or(Rating::TYPICAL, |player| player.about.rating)
    }
}

impl Predictor for PlayerPolicy {
    fn predict(&self, situations: &[&Situation]) -> Vec<Prediction> {
        predictor(&*self.model, self.player.as_ref()).predict(situations)
    }

    fn check(&self, situation: &Situation) -> Result<(), String> {
        predictor(&*self.model, None).check(situation)
    }

    fn think_times(&self, situation: &Situation, prediction: &Prediction, moves: &[Move]) -> Option<Vec<ThinkTime>> {
        predictor(&*self.model, self.player.as_ref()).think_times(situation, prediction, moves)
    }
}
