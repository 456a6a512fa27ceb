//! The built-in search, as a source of values.

use playlike_chess::Situation;
use playlike_chess::shakmaty::Position;
use playlike_core::progress::Progress;

use super::ValueCache;
use crate::{MoveValues, ReganError, Scaling, Source, Valuer, Values};

#[derive(Default)]
pub struct BuiltInSearch(ValueCache);

impl BuiltInSearch {
    /// Keeps its values for later commands.
    pub fn cached() -> Self {
        Self(ValueCache::open(concat!("the built-in search of ", env!("CARGO_PKG_VERSION"))))
    }
}

fn search(situation: &Situation) -> MoveValues {
    let values = playlike_search::value_moves(situation).into_iter().map(Values::mapped);
    let mut ranked = Vec::from_iter(situation.position.legal_moves().into_iter().zip(values));
    ranked.sort_by_key(|&(_, value)| -value);
    let (moves, centipawns): (Vec<_>, _) = ranked.into_iter().unzip();
    MoveValues { values: Values::new(centipawns, moves.len(), Scaling::default()), moves }
}

impl Valuer for BuiltInSearch {
    fn source(&self) -> Source {
        Source::Search
    }

    fn value(&self, situations: &[&Situation], progress: &dyn Progress) -> Result<Vec<MoveValues>, ReganError> {
        self.0.value_all(situations, (progress, "searching"), |each| Ok(search(each)))
    }
}
