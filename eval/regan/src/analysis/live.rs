//! An engine that stays running, and values positions as they come. Its values are those of an analysis.

use std::sync::{Mutex, MutexGuard};

use playlike_chess::Situation;
use playlike_chess::shakmaty::Position;
use playlike_core::disk_cache::DiskCache;
use playlike_core::home;
use playlike_core::progress::{Progress, Unit};
use playlike_core::stored::Checksum;
use playlike_uci::Driver;
use rayon::prelude::*;

use super::engines::{lines_for, search};
use super::request::Request;
use super::{Engine, Mode, Settings, Wishes};
use crate::policy::{MoveValues, Source, Valuer};
use crate::{ReganError, Scaling, Values};

/// Each command that analyses something adds a file to the cache.
const FILES_CACHED: usize = 128;

pub struct LiveEngine {
    engine: Engine,
    settings: Settings,
    /// One is started for each thread that finds none here.
    idle: Mutex<Vec<Driver>>,
    cache: Option<DiskCache>,
}

impl LiveEngine {
    pub fn start(engine: &Engine, depth: Option<usize>) -> Result<Self, ReganError> {
        let mut driver = engine.start()?;
        let settings = Wishes { depth, ..Wishes::default() }.settings_for(driver.name());
        settings.configure(&mut driver).map_err(|problem| ReganError::EngineStopped(problem.to_string()))?;
        Ok(Self { engine: engine.clone(), settings, idle: Mutex::new(vec![driver]), cache: None })
    }

    /// Keeps its values in playlike's home folder, for later commands. It works without, if that cannot be written.
    pub fn cached(self) -> Self {
        let name = format!("{:.16}", Checksum::of_text(&self.settings.to_string()));
        let cache = home().and_then(|home| DiskCache::open_latest(&home.join("values").join(name), FILES_CACHED));
        let cache = cache.inspect_err(|problem| tracing::warn!("the engine's values are not cached ({problem})")).ok();
        Self { cache, ..self }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Driver>> {
        self.idle.lock().expect("nothing panics while it is held")
    }

    /// The inner error tells what the engine did wrong. It is then dropped, and the next search starts another.
    fn search(&self, request: &Request) -> Result<Result<MoveValues, String>, ReganError> {
        let waiting = self.idle().pop();
        let is_new = waiting.is_none();
        let mut driver = waiting.map_or_else(|| self.engine.start(), Ok)?;
        let lines = lines_for(&driver, &self.settings, request)?;
        let record = search(&mut driver, &self.settings, request, lines, is_new, true).map_err(|it| it.to_string());
        let position = &request.situation.position;
        let found = record.and_then(|record| record.all_moves(position, self.settings.depth, Scaling::default()));
        self.idle().extend(found.is_ok().then_some(driver));
        Ok(found.map(|(moves, values)| MoveValues { moves, values }))
    }

    fn value_one(&self, situation: &Situation) -> Result<MoveValues, ReganError> {
        let request = Request::whole(situation);
        let key = request.key(Mode::MultiPv);
        if let Some(numbers) = self.cache.as_ref().and_then(|cache| cache.get(key.as_bytes())) {
            return Ok(from_numbers(situation, &numbers));
        }
        let found = self.search(&request)?.map_or_else(|_| self.search(&request), |found| Ok(Ok(found)))?;
        let found = found
            .map_err(|problem| ReganError::EngineStopped(format!("`position {}`: {problem}", request.position())))?;
        self.cache.iter().for_each(|cache| cache.put(key.as_bytes(), &to_numbers(situation, &found)));
        Ok(found)
    }
}

impl Valuer for LiveEngine {
    fn source(&self) -> Source {
        Source::Engine
    }

    fn value(&self, situations: &[&Situation], progress: &dyn Progress) -> Result<Vec<MoveValues>, ReganError> {
        let task = progress.start("analysing", Unit::Items("positions"), 0, Some(situations.len() as u64));
        situations.par_iter().map(|each| self.value_one(each).inspect(|_| task.advance(1))).collect()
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
