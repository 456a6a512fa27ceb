//! Where the values of moves come from.

use std::ops::Deref;

use playlike_chess::Situation;
use playlike_chess::shakmaty::Move;
use playlike_core::progress::Progress;

use crate::{ReganError, Values};

/// Each has weights of its own, since people's choices follow an engine far more closely.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Engine,
    Search,
}

/// All legal moves of a position, best first.
#[derive(Clone, Debug, PartialEq)]
pub struct MoveValues {
    pub moves: Vec<Move>,
    pub values: Values,
}

impl MoveValues {
    /// In centipawns, for the mover.
    pub fn best(&self) -> i16 {
        self.values.last().iter().copied().max().unwrap_or(0)
    }

    pub fn place_of(&self, legal: Move) -> usize {
        self.moves.iter().position(|&each| each == legal).expect("every legal move has a value")
    }
}

pub trait Valuer {
    fn source(&self) -> Source;

    /// Each situation must have a legal move.
    fn value(&self, situations: &[&Situation], progress: &dyn Progress) -> Result<Vec<MoveValues>, ReganError>;

    /// The best move by a search that is far deeper than that of the values, if this can make one.
    fn second_opinion(&self, _situation: &Situation) -> Result<Option<Move>, ReganError> {
        Ok(None)
    }
}

impl<V: Deref<Target: Valuer>> Valuer for V {
    fn source(&self) -> Source {
        (**self).source()
    }

    fn value(&self, situations: &[&Situation], progress: &dyn Progress) -> Result<Vec<MoveValues>, ReganError> {
        (**self).value(situations, progress)
    }

    fn second_opinion(&self, situation: &Situation) -> Result<Option<Move>, ReganError> {
        (**self).second_opinion(situation)
    }
}
