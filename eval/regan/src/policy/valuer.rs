//! Where the values of moves come from.

use std::ops::Deref;

use playlike_chess::Situation;
use playlike_chess::shakmaty::{Move, Position};
use playlike_core::progress::{Progress, Unit};
use rayon::prelude::*;

use crate::{ReganError, Scaling, Values};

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
}

impl<V: Deref<Target: Valuer>> Valuer for V {
    fn source(&self) -> Source {
        (**self).source()
    }

    fn value(&self, situations: &[&Situation], progress: &dyn Progress) -> Result<Vec<MoveValues>, ReganError> {
        (**self).value(situations, progress)
    }
}

pub struct BuiltInSearch;

impl BuiltInSearch {
    fn values(situation: &Situation) -> MoveValues {
        let values = playlike_search::value_moves(situation).into_iter().map(Values::mapped);
        let mut ranked = Vec::from_iter(situation.position.legal_moves().into_iter().zip(values));
        ranked.sort_by_key(|&(_, value)| -value);
        let (moves, centipawns): (Vec<_>, _) = ranked.into_iter().unzip();
        MoveValues { values: Values::new(centipawns, moves.len(), Scaling::default()), moves }
    }
}

impl Valuer for BuiltInSearch {
    fn source(&self) -> Source {
        Source::Search
    }

    fn value(&self, situations: &[&Situation], progress: &dyn Progress) -> Result<Vec<MoveValues>, ReganError> {
        let task = progress.start("searching", Unit::Items("positions"), 0, Some(situations.len() as u64));
        Ok(situations.par_iter().map(|situation| Self::values(situation)).inspect(|_| task.advance(1)).collect())
    }
}
