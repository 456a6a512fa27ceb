//! An engine that stays running, and values positions as they come. Its values are those of an analysis.

use std::sync::{Mutex, MutexGuard};

use playlike_chess::Situation;
use playlike_chess::shakmaty::Move;
use playlike_core::progress::Progress;
use playlike_uci::Driver;

use super::engines::{lines_for, search};
use super::request::Request;
use super::{Engine, Settings, ValueCache, Wishes};
use crate::{MoveValues, ReganError, Scaling, Source, Valuer};

/// Stockfish gets to about depth 11 with these, in about as long as it takes to value every move at depth 6.
const NODES_OF_A_SECOND_OPINION: u32 = 10_000;

pub struct LiveEngine {
    engine: Engine,
    settings: Settings,
    /// One is started for each thread that finds none here.
    idle: Mutex<Vec<Driver>>,
    cache: ValueCache,
}

impl LiveEngine {
    pub fn start(engine: &Engine, depth: Option<usize>) -> Result<Self, ReganError> {
        let mut driver = engine.start()?;
        let settings = Wishes { depth, ..Wishes::default() }.settings_for(driver.name());
        settings.configure(&mut driver).map_err(|problem| ReganError::EngineStopped(problem.to_string()))?;
        Ok(Self { engine: engine.clone(), settings, idle: Mutex::new(vec![driver]), cache: ValueCache::default() })
    }

    /// Keeps its values for later commands.
    pub fn cached(self) -> Self {
        // A script may set options, and keep its engine's name.
        let file = self
            .engine
            .program
            .as_ref()
            .and_then(|path| Some((path.canonicalize().ok()?, path.metadata().ok()?.modified().ok())));
        let file = file.map(|file| format!("{file:?}")).unwrap_or_default();
        Self { cache: ValueCache::open(&format!("{}{file}", self.settings)), ..self }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Driver>> {
        self.idle.lock().expect("nothing panics while it is held")
    }

    /// With whether it is new, and so has none of the settings yet.
    fn take_driver(&self) -> Result<(Driver, bool), ReganError> {
        // The lock is let go first, so that engines start side by side.
        let waiting = self.idle().pop();
        waiting.map_or_else(|| Ok((self.engine.start()?, true)), |driver| Ok((driver, false)))
    }

    /// The inner error tells what the engine did wrong. It is then dropped, and the next search starts another.
    fn search(&self, request: &Request) -> Result<Result<MoveValues, String>, ReganError> {
        let (mut driver, is_new) = self.take_driver()?;
        let lines = lines_for(&driver, &self.settings, request)?;
        let record = search(&mut driver, &self.settings, request, lines, is_new, true).map_err(|it| it.to_string());
        let position = &request.situation.position;
        let found = record.and_then(|record| record.all_moves(position, self.settings.depth, Scaling::default()));
        self.idle().extend(found.is_ok().then_some(driver));
        Ok(found.map(|(moves, values)| MoveValues { moves, values }))
    }

    /// An engine that fails is started again, once.
    fn value_one(&self, situation: &Situation) -> Result<MoveValues, ReganError> {
        let request = Request::whole(situation);
        let found = self.search(&request)?.map_or_else(|_| self.search(&request), |found| Ok(Ok(found)))?;
        found.map_err(|problem| ReganError::EngineStopped(format!("`position {}`: {problem}", request.position())))
    }
}

impl Valuer for LiveEngine {
    fn source(&self) -> Source {
        Source::Engine
    }

    fn value(&self, situations: &[&Situation], progress: &dyn Progress) -> Result<Vec<MoveValues>, ReganError> {
        self.cache.value_all(situations, (progress, "analysing"), |each| self.value_one(each))
    }

    fn second_opinion(&self, situation: &Situation) -> Result<Option<Move>, ReganError> {
        let (mut driver, is_new) = self.take_driver()?;
        let mut search = || {
            is_new.then(|| self.settings.configure(&mut driver)).transpose()?;
            driver.set("MultiPV", 1)?;
            driver.new_game()?;
            driver.best_move(&Request::whole(situation).position(), NODES_OF_A_SECOND_OPINION)
        };
        let found = search().map_err(|problem| ReganError::EngineStopped(problem.to_string()))?;
        self.idle().push(driver);
        Ok(found.and_then(|best| best.to_move(&situation.position).ok()))
    }
}
