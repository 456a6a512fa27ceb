//! Values that are kept in playlike's home folder, for later commands.

use playlike_chess::Situation;
use playlike_chess::shakmaty::Position;
use playlike_core::disk_cache::DiskCache;
use playlike_core::interrupt::Interrupt;
use playlike_core::progress::{Progress, Unit};
use rayon::prelude::*;

use super::Mode;
use super::request::Request;
use crate::{MoveValues, ReganError, Scaling, Values};

/// The default one keeps nothing.
#[derive(Default)]
pub struct ValueCache(Option<DiskCache>);

impl ValueCache {
    /// `source` must name all that the values depend on.
    pub fn open(source: &str) -> Self {
        Self(DiskCache::at_home("values", source))
    }

    /// On every core, with `search` for those that are not kept. `doing` names the work in the progress.
    pub fn value_all(
        &self,
        situations: &[&Situation],
        (progress, doing): (&dyn Progress, &'static str),
        search: impl Fn(&Situation) -> Result<MoveValues, ReganError> + Sync,
    ) -> Result<Vec<MoveValues>, ReganError> {
        let task = progress.start(doing, Unit::Items("positions"), 0, Some(situations.len() as u64));
        let interrupt = Interrupt::current();
        let value = |each: &&Situation| {
            interrupt.iter().for_each(Interrupt::point);
            self.get_or(each, || search(each)).inspect(|_| task.advance(1))
        };
        situations.par_iter().map(value).collect()
    }

    fn get_or(
        &self,
        situation: &Situation,
        search: impl FnOnce() -> Result<MoveValues, ReganError>,
    ) -> Result<MoveValues, ReganError> {
        let Self(Some(cache)) = self else { return search() };
        let key = Request::whole(situation).key(Mode::MultiPv);
        match cache.get(key.as_bytes()) {
            Some(numbers) => Ok(from_numbers(situation, &numbers)),
            None => search().inspect(|found| cache.put(key.as_bytes(), &to_numbers(situation, found))),
        }
    }
}

/// `[1 + D, n]`: each move's place among the legal ones, and then its value at each depth.
fn to_numbers(situation: &Situation, MoveValues { moves, values }: &MoveValues) -> Vec<f32> {
    let legal = situation.position.legal_moves();
    let places = moves.iter().filter_map(|own| legal.iter().position(|each| each == own)).map(|place| place as f32);
    places.chain((1..=values.depth()).flat_map(|depth| values.at_depth(depth)).map(|&value| value.into())).collect()
}

fn from_numbers(situation: &Situation, numbers: &[f32]) -> MoveValues {
    let legal = situation.position.legal_moves();
    let (places, centipawns) = numbers.split_at(legal.len());
    MoveValues {
        moves: places.iter().map(|&place| legal[place as usize]).collect(),
        values: Values::new(centipawns.iter().map(|&value| value as i16).collect(), legal.len(), Scaling::default()),
    }
}
