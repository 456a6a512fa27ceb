//! An engine's values for positions: from a cache, which the engine fills where it must.

mod cache;
mod engines;
mod header;
mod live;
mod record;
mod request;
mod seal;
mod search;
mod settings;
mod value_cache;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use playlike_chess::shakmaty::{Move, Position};
use playlike_chess::{Decision, Situation};
use playlike_core::Shard;
use playlike_core::lock::{Lock, holds_something};
use playlike_core::progress::{Progress, Unit};
use playlike_core::stored::PendingFile;
use rayon::prelude::*;

use self::cache::Cache;
use self::engines::{Job, Pool};
pub use self::live::LiveEngine;
use self::request::Request;
pub use self::search::BuiltInSearch;
pub use self::settings::{Engine, Mode, Settings, Wishes};
use self::value_cache::ValueCache;
use crate::{ReganError, Scaling, Turn, Values};

pub struct Analysis {
    cache: Cache,
    engine: Engine,
    /// May be less than the cache's.
    depth: usize,
    scaling: Scaling,
    searched: usize,
    /// A shard keeps its lock, so that its file is not taken in and removed while it is at work.
    held: Option<Lock>,
}

fn lock(path: &Path) -> Result<Lock, ReganError> {
    Lock::try_take(path)?.ok_or_else(|| ReganError::Busy(path.into()))
}

/// The analysis at `path`, once all that shards have left beside it has been moved into it.
fn merged(path: &Path) -> Result<Option<Cache>, ReganError> {
    if Shard::parts_of(path)?.is_empty() {
        return Cache::open(path);
    }
    let whole_lock = lock(path)?;
    let mut whole = Cache::open(path)?;
    // Listed again, as the lock's last holder may have taken them in.
    for part_path in Shard::parts_of(path)?.into_iter().map(|shard| shard.part_of(path)) {
        let _part_lock = lock(&part_path)?;
        if let Some(part) = Cache::open(&part_path)? {
            let whole = whole.get_or_insert_with(|| Cache::new(path, part.settings.clone()));
            whole.settings.require_same(&part.settings, &part_path)?;
            whole.writer(&whole_lock)?.take_in(part)?;
        }
        fs_err::remove_file(&part_path)?;
    }
    Ok(whole)
}

impl Analysis {
    /// Whether the settings of an analysis at `path` are fixed already.
    pub fn is_begun_at(path: &Path) -> Result<bool, ReganError> {
        Ok(holds_something(path) || !Shard::parts_of(path)?.is_empty())
    }

    /// Takes in what any shards have left beside the file. If there is no file, the first search makes it.
    pub fn open(path: &Path, wishes: &Wishes) -> Result<Self, ReganError> {
        Self::over(merged(path)?, path, wishes)
    }

    /// A shard's own file beside that at `path`, which it only reads.
    pub fn open_shard(path: &Path, shard: Shard, wishes: &Wishes) -> Result<Self, ReganError> {
        if shard.is_whole() {
            return Self::open(path, wishes);
        }
        let part_path = shard.part_of(path);
        let held = Some(lock(&part_path)?);
        let mut part = Cache::open(&part_path)?;
        if let Some(whole) = Cache::open(path)? {
            wishes.require_served_by(&whole.settings, path)?;
            let part = part.get_or_insert_with(|| Cache::new(&part_path, whole.settings.clone()));
            part.settings.require_same(&whole.settings, path)?;
            part.underlying = Some(whole.into());
        }
        Ok(Self { held, ..Self::over(part, &part_path, wishes)? })
    }

    /// Without a cache, a new one at `path` takes its settings from the wishes.
    fn over(cache: Option<Cache>, path: &Path, wishes: &Wishes) -> Result<Self, ReganError> {
        let has_settings = cache.is_some();
        let cache = match cache {
            Some(cache) => cache,
            None => {
                let settings = wishes.settings_for(wishes.engine.start()?.name());
                // The first search may come after hours of training, so a bad path is found now.
                PendingFile::create(path)?;
                Cache::new(path, settings)
            }
        };
        wishes.require_served_by(&cache.settings, path)?;
        let depth = wishes.depth.unwrap_or(cache.settings.depth);
        let analysis =
            Self { cache, engine: wishes.engine.clone(), depth, scaling: wishes.scaling, searched: 0, held: None };
        if has_settings && wishes.engine.program.is_some() {
            analysis.require_same_engine()?;
        }
        Ok(analysis)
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
        let lock = match &self.held {
            Some(held) => held,
            None => &lock(self.path())?,
        };
        let (settings, searches) = (self.cache.settings.clone(), jobs.iter().map(Vec::len).sum::<usize>());
        if self.searched == 0 {
            tracing::info!("analysing what {} lacks, with {settings}", self.path().display());
        }
        self.searched += searches;
        let task = progress.start("analysing", Unit::Items("positions"), 0, Some(searches as u64));
        let writer = Mutex::new(self.cache.writer(lock)?);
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
