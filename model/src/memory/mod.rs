//! A memory of a player's own earlier moves.
//!
//! People repeat themselves: the same opening, the same set-up against many others, the same kind of trade. An
//! embedding is too small to hold that. So earlier positions are kept, each with the move played and the moves
//! that the network expected. In a new position, a move gains as far as the player chose its like more often
//! than expected. [`KnnMemory`] judges likeness by a fixed rule, and [`LearnedMemory`] by a trained network.

mod board;
mod book;
mod classes;
mod evidence;
mod knn;
mod learned;
mod network;
mod observation;

use playlike_chess::{Prediction, Situation};
use rayon::prelude::*;

pub use self::evidence::{Evidence, Support};
pub use self::knn::{KnnMemory, MemoryConfig};
pub use self::learned::LearnedMemory;
pub use self::network::MemoryNetwork;
pub use self::observation::Observation;

#[derive(Clone, Debug, PartialEq)]
pub enum Memory {
    Knn(KnnMemory),
    Learned(Box<LearnedMemory>),
}

impl Memory {
    pub fn positions(&self) -> usize {
        match self {
            Self::Knn(memory) => memory.positions(),
            Self::Learned(memory) => memory.positions(),
        }
    }

    /// Each situation's prediction, corrected.
    pub fn correct(&self, situations: &[&Situation], predictions: Vec<Prediction>) -> Vec<Prediction> {
        match self {
            Self::Knn(memory) => situations
                .par_iter()
                .zip(predictions)
                .map(|(each, plain)| memory.correct(&each.position, plain))
                .collect(),
            Self::Learned(memory) => memory.correct(situations, &predictions),
        }
    }
}
