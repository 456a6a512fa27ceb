//! The one interface through which every model is queried and scored.

use playlike_core::softmax;
use shakmaty::Move;

use crate::Situation;

/// Anything that gives a probability to each legal move.
pub trait Predictor {
    /// One prediction for each situation, in order.
    fn predict(&self, situations: &[&Situation]) -> Vec<Prediction>;
}

#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// Every legal move with its probability, likeliest first. Empty if the game is over.
    pub moves: Vec<(Move, f64)>,
    /// The mover's expected score, from 0 (loss) to 1 (win).
    pub score: f64,
}

impl Prediction {
    /// A softmax over the legal moves' logits. Equal logits keep their order.
    pub fn from_logits(mut moves: Vec<(Move, f64)>, score: f64) -> Self {
        moves.sort_by(|a, b| b.1.total_cmp(&a.1));
        let probabilities = softmax(&Vec::from_iter(moves.iter().map(|&(_, logit)| logit)));
        moves.iter_mut().zip(probabilities).for_each(|((_, value), probability)| *value = probability);
        Self { moves, score }
    }

    pub fn likeliest(&self) -> Option<Move> {
        self.moves.first().map(|&(best, _)| best)
    }

    pub fn probability_of(&self, wanted: Move) -> f64 {
        let found = self.moves.iter().find(|&&(each, _)| each == wanted);
        found.map_or(0.0, |&(_, probability)| probability)
    }
}
