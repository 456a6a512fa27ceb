//! A model as the population or as one player. Every use outside training goes through here, so that they all
//! give the same probabilities.

use std::path::Path;

use playlike_chess::shakmaty::Move;
use playlike_chess::{Prediction, Predictor, Rating, Situation, ThinkTime};
use playlike_model::{FittedPlayer, MoveModel, Personal, PlayerFile, PlayingAs};
use playlike_regan::policy::{Reweighted, Reweighting};
use playlike_regan::{Source, Valuer};

use crate::TrainError;
use crate::models::load_player;

/// The network and the memory alone. `player` must belong to `model`.
pub fn predictor<'a>(model: &'a dyn MoveModel, player: Option<&'a FittedPlayer>) -> impl Predictor + 'a {
    Personal {
        base: PlayingAs(model, player.map(|player| &player.embedding)),
        memory: player.and_then(|player| player.memory.as_ref()),
        pace: player.and_then(|player| player.about.pace.as_ref()),
        usual: player.map(|player| player.about.usual).unwrap_or_default(),
    }
}

/// As [`predictor`], corrected by the values of the moves if there is a valuer. Call [`Predictor::verify`] after use.
pub fn predictor_with<'a>(
    model: &'a dyn MoveModel,
    player: Option<&'a FittedPlayer>,
    valuer: Option<&'a dyn Valuer>,
    is_in_play: bool,
) -> impl Predictor + 'a {
    let with_weights = |valuer: &'a dyn Valuer| {
        let fitted = reweighting(player.map(|player| &player.about), valuer.source());
        (valuer, if is_in_play { fitted.in_play() } else { fitted })
    };
    Reweighted::new(predictor(model, player), valuer.map(with_weights))
}

/// The player's own if their file has one for this source, and else that of anyone with their rating.
pub fn reweighting(player: Option<&PlayerFile>, source: Source) -> Reweighting {
    let own = |player: &PlayerFile| {
        let weights = match source {
            Source::Engine => player.engine.as_ref()?.weights,
            Source::Search => player.search?,
        };
        Some(Reweighting::new(source, weights, player.rating))
    };
    player.and_then(own).unwrap_or_else(|| Reweighting::by_rating(source))
}

/// Fails if one of the situations lacks an input that `predictor` needs.
pub fn check<'a>(
    predictor: &dyn Predictor,
    mut situations: impl Iterator<Item = &'a Situation>,
) -> Result<(), TrainError> {
    situations.try_for_each(|each| predictor.check(each)).map_err(TrainError::Prediction)
}

pub struct PlayerPolicy {
    pub model: Box<dyn MoveModel>,
    pub player: Option<FittedPlayer>,
}

impl PlayerPolicy {
    pub fn new(model: Box<dyn MoveModel>, player_file: Option<&Path>) -> Result<Self, TrainError> {
        Ok(Self { player: player_file.map(|path| load_player(path, model.adaptable()?)).transpose()?, model })
    }

    pub fn about(&self) -> Option<&PlayerFile> {
        self.player.as_ref().map(|player| &player.about)
    }

    /// The rating to play at if none is given.
    pub fn rating(&self) -> Rating {
        self.about().map_or(Rating::TYPICAL, |player| player.rating)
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
