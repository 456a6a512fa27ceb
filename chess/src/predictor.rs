//! The one interface through which every model is queried and scored.

use playlike_core::softmax;
use serde::Serialize;
use shakmaty::Move;

use crate::{Situation, ThinkTime};

/// Anything that gives a probability to each legal move.
pub trait Predictor {
    /// One prediction for each situation, in order.
    fn predict(&self, situations: &[&Situation]) -> Vec<Prediction>;

    /// Fails, with the remedy, if `situation` lacks an input that this needs.
    fn check(&self, _situation: &Situation) -> Result<(), String> {
        Ok(())
    }

    /// Fails if something that this relies on, such as an engine, has failed since the last call. The predictions
    /// made meanwhile are then not to be used.
    fn verify(&self) -> Result<(), String> {
        Ok(())
    }

    /// How long each of some legal `moves` would take, given this predictor's `prediction` for the situation.
    /// `None` if it cannot tell.
    fn think_times(&self, _situation: &Situation, _prediction: &Prediction, _moves: &[Move]) -> Option<Vec<ThinkTime>> {
        None
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// Every legal move with its probability, likeliest first. Empty if the game is over.
    pub moves: Vec<(Move, f64)>,
    /// The mover's expected score, from 0 (loss) to 1 (win).
    pub score: f64,
    /// The chance of a draw, from a model that has one.
    pub draw: Option<f64>,
}

/// The mover's chances of each result. They add up to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Wdl {
    /// From 0 to 1.
    pub win: f64,
    /// From 0 to 1.
    pub draw: f64,
    /// From 0 to 1.
    pub loss: f64,
}

impl Wdl {
    /// A network may have corrected its backbone's score, so the draw gives way where the two cannot both hold.
    pub(crate) fn of(score: f64, draw: f64) -> Self {
        let draw = draw.min(2.0 * score.min(1.0 - score)).max(0.0);
        Self { win: score - draw / 2.0, draw, loss: 1.0 - score - draw / 2.0 }
    }
}

impl Prediction {
    /// A softmax over the legal moves' logits. Equal logits keep their order.
    pub fn from_logits(mut moves: Vec<(Move, f64)>, score: f64) -> Self {
        moves.sort_by(|a, b| b.1.total_cmp(&a.1));
        let probabilities = softmax(&Vec::from_iter(moves.iter().map(|&(_, logit)| logit)));
        moves.iter_mut().zip(probabilities).for_each(|((_, value), probability)| *value = probability);
        Self { moves, score, draw: None }
    }

    pub fn with_draw(self, draw: Option<f64>) -> Self {
        Self { draw, ..self }
    }

    pub fn wdl(&self) -> Option<Wdl> {
        self.draw.map(|draw| Wdl::of(self.score, draw))
    }

    pub fn likeliest(&self) -> Option<Move> {
        self.moves.first().map(|&(best, _)| best)
    }

    pub fn probability_of(&self, wanted: Move) -> f64 {
        let found = self.moves.iter().find(|&&(each, _)| each == wanted);
        found.map_or(0.0, |&(_, probability)| probability)
    }
}
