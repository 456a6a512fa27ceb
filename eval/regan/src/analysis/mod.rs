//! An engine's values for positions: from a cache, which the engine fills where it must.

mod cache;
mod engines;
mod record;
mod request;
mod settings;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use playlike_data::Shard;
use playlike_data::progress::{Progress, Unit};
use playlike_encoding::shakmaty::{Move, Position};
use playlike_encoding::{Decision, Situation};
use rayon::prelude::*;

use self::cache::Cache;
pub use self::engines::Engine;
use self::engines::{Job, Pool};
use self::request::Request;
pub use self::settings::{DEEPEST, Mode, Settings, Wishes};
use crate::{ReganError, Scaling, Turn, Values};

pub struct Analysis {
    cache: Cache,
    engine: Engine,
    /// May be less than the cache's.
    depth: usize,
    scaling: Scaling,
    searched: usize,
    is_new: bool,
}

impl Drop for Analysis {
    /// A command that was refused must not leave a file behind whose header binds the next.
    fn drop(&mut self) {
        if self.is_new && self.cache.is_blank() {
            fs_err::remove_file(self.path()).ok();
        }
    }
}

fn holds_something(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| !file.is_file() || file.len() > 0)
}

impl Analysis {
    /// Whether the settings of an analysis at `path` are fixed already.
    pub fn is_begun_at(path: &Path) -> Result<bool, ReganError> {
        Ok(holds_something(path) || !Shard::parts_of(path)?.is_empty())
    }

    /// Begins the file if there is none, and takes in what any shards have left beside it.
    pub fn open(path: &Path, wishes: &Wishes) -> Result<Self, ReganError> {
        let parts = Shard::parts_of(path)?.into_iter().map(|shard| Cache::open(&shard.part_of(path)));
        let parts = parts.collect::<Result<Vec<_>, _>>()?;
        let mut analysis = Self::open_like(path, wishes, parts.first())?;
        for mut part in parts {
            analysis.cache.settings.require_same(&part.settings, &part.path)?;
            // A shard that is still at work holds the lock.
            part.hold()?;
            part.writer()?;
            analysis.cache.writer()?.take_in(&part)?;
            fs_err::remove_file(&part.path)?;
        }
        Ok(analysis)
    }

    /// A new file takes its settings from `model`, or else from the wishes.
    fn open_like(path: &Path, wishes: &Wishes, model: Option<&Cache>) -> Result<Self, ReganError> {
        let is_begun = holds_something(path);
        let cache = match model {
            _ if is_begun => Cache::open(path)?,
            Some(model) => Cache::create(path, &model.settings)?,
            None => Cache::create(path, &wishes.settings_for(wishes.engine.start()?.name()))?,
        };
        wishes.require_served_by(&cache.settings, path)?;
        let depth = wishes.depth.unwrap_or(cache.settings.depth);
        let analysis = Self {
            cache,
            engine: wishes.engine.clone(),
            depth,
            scaling: wishes.scaling,
            searched: 0,
            is_new: !is_begun,
        };
        if is_begun && wishes.engine.program.is_some() {
            analysis.require_same_engine()?;
        }
        Ok(analysis)
    }

    /// A shard's own file beside that at `path`, which it only reads.
    pub fn open_shard(path: &Path, shard: Shard, wishes: &Wishes) -> Result<Self, ReganError> {
        if shard.is_whole() {
            return Self::open(path, wishes);
        }
        let whole = holds_something(path).then(|| Cache::open(path)).transpose()?;
        whole.as_ref().map_or(Ok(()), |whole| wishes.require_served_by(&whole.settings, path))?;
        let mut part = Self::open_like(&shard.part_of(path), wishes, whole.as_ref())?;
        part.cache.hold()?;
        if let Some(whole) = whole {
            part.cache.settings.require_same(&whole.settings, path)?;
            part.cache.underlying = Some(whole.into());
        }
        Ok(part)
    }

    pub fn path(&self) -> &PathBuf {
        &self.cache.path
    }

    /// With the depth that is read.
    pub fn settings(&self) -> Settings {
        Settings { depth: self.depth, ..self.cache.settings.clone() }
    }

    pub fn scaling(&self) -> Scaling {
        self.scaling
    }

    /// How many searches the engine has done since the file was opened.
    pub fn searched(&self) -> usize {
        self.searched
    }

    pub fn require_all_moves(&self) -> Result<(), ReganError> {
        if self.cache.settings.mode == Mode::SinglePv { Err(ReganError::SinglePv(self.path().clone())) } else { Ok(()) }
    }

    /// The turns of `decisions`, in order. The engine analyses those that the file lacks; `None` where it fails.
    pub fn turns(&mut self, decisions: &[Decision], progress: &dyn Progress) -> Result<Vec<Option<Turn>>, ReganError> {
        self.fill(decisions, progress)?;
        decisions.par_iter().map(|decision| self.turn(decision)).collect()
    }

    pub fn fill(&mut self, decisions: &[Decision], progress: &dyn Progress) -> Result<(), ReganError> {
        self.fill_situations(&Vec::from_iter(decisions.iter().map(|decision| &decision.situation)), progress)?;
        let mut missed = Vec::new();
        for Decision { situation, played, .. } in
            decisions.iter().filter(|_| self.cache.settings.mode == Mode::SinglePv)
        {
            let best = self.best(&Request::whole(situation))?.filter(|(best, _)| best != played);
            missed.extend(best.map(|_| Request { situation, only: Some(*played) }));
        }
        self.search_each(missed, progress)
    }

    pub(crate) fn fill_situations(
        &mut self,
        situations: &[&Situation],
        progress: &dyn Progress,
    ) -> Result<(), ReganError> {
        let situations = situations.iter().copied().filter(|each| !each.position.legal_moves().is_empty());
        if self.cache.settings.mode != Mode::RetainedHash {
            return self.search_each(situations.map(Request::whole).collect(), progress);
        }
        // A retained hash depends on every earlier position, so a game is searched from its start.
        let mut lines =
            Vec::from_iter(situations.map(|each| (self.key(each), each)).filter(|(key, _)| !self.cache.has(key)));
        lines.sort_by(|(one, _), (other, _)| other.cmp(one));
        lines.dedup_by(|(shorter, _), (longer, _)| {
            longer.strip_prefix(&**shorter).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
        });
        let so_far = |(_, Situation { past, rating, .. }): (_, &Situation)| {
            let after = |plies| Situation::after(past.origin(), &past.moves()[..plies], *rating, *rating);
            Vec::from_iter((0..=past.moves().len()).map(after))
        };
        let games = Vec::from_iter(lines.into_iter().map(so_far));
        self.search(games.iter().map(|game| game.iter().map(Request::whole).collect()).collect(), progress)
    }

    fn search_each(&mut self, requests: Vec<Request>, progress: &dyn Progress) -> Result<(), ReganError> {
        let keys: Vec<String> = requests.par_iter().map(|request| request.key(self.cache.settings.mode)).collect();
        let mut seen = HashSet::new();
        let missing = requests.into_iter().zip(&keys).filter(|(_, key)| !self.cache.has(key) && seen.insert(*key));
        let jobs = missing.map(|(request, _)| vec![request]).collect();
        self.search(jobs, progress)
    }

    fn search(&mut self, jobs: Vec<Job>, progress: &dyn Progress) -> Result<(), ReganError> {
        if jobs.is_empty() {
            return Ok(());
        }
        self.require_same_engine()?;
        let (settings, searches) = (self.cache.settings.clone(), jobs.iter().map(Vec::len).sum::<usize>());
        if self.searched == 0 {
            tracing::info!("analysing what {} lacks, with {settings}", self.path().display());
        }
        self.searched += searches;
        let task = progress.start("analysing", Unit::Items("positions"), 0, Some(searches as u64));
        let writer = Mutex::new(self.cache.writer()?);
        Pool { engine: &self.engine, settings: &settings, jobs: &jobs, writer, task: &*task }.run()
    }

    fn require_same_engine(&self) -> Result<(), ReganError> {
        let found = Settings { engine: self.engine.start()?.name().into(), ..self.cache.settings.clone() };
        found.require_same(&self.cache.settings, self.path())
    }

    fn key(&self, situation: &Situation) -> String {
        Request::whole(situation).key(self.cache.settings.mode)
    }

    /// All legal moves in the engine's order, if the file has the position.
    pub(crate) fn options(&self, situation: &Situation) -> Result<Option<(Vec<Move>, Values)>, ReganError> {
        self.cache.read(&self.key(situation), |record| record.all_moves(&situation.position, self.depth, self.scaling))
    }

    fn best(&self, request: &Request) -> Result<Option<(Move, i16)>, ReganError> {
        self.cache.read(&request.key(Mode::SinglePv), |record| record.best(&request.situation.position, self.depth))
    }

    /// The best move and, if it is another, the one played, which is worth no more.
    fn best_and_played(&self, situation: &Situation, played: Move) -> Result<Option<(Vec<Move>, Values)>, ReganError> {
        let Some((best, value)) = self.best(&Request::whole(situation))? else { return Ok(None) };
        if best == played {
            return Ok(Some((vec![best], Values::new(vec![value], 1, self.scaling))));
        }
        let own = self.best(&Request { situation, only: Some(played) })?;
        Ok(own.map(|(_, own)| (vec![best, played], Values::new(vec![value, own.min(value)], 2, self.scaling))))
    }

    fn turn(&self, &Decision { ref situation, played, game, ply, .. }: &Decision) -> Result<Option<Turn>, ReganError> {
        let options = match self.cache.settings.mode {
            Mode::SinglePv => self.best_and_played(situation, played)?,
            Mode::MultiPv | Mode::RetainedHash => self.options(situation)?,
        };
        Ok(options.and_then(|(moves, values)| {
            let played = moves.iter().position(|&each| each == played)?;
            Some(Turn { moves, values, played, game, ply, rating: situation.rating, source: None })
        }))
    }
}
