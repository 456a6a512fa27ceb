//! The ensemble's outputs by game: the recent ones in memory, and if it is asked for, all of them on disk.

use std::io;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use lru::LruCache;
use playlike_chess::Past;
use playlike_chess::shakmaty::uci::UciMove;
use playlike_core::disk_cache::DiskCache;

use super::outputs::EnsembleOutputs;

/// Of nine networks on 32 moves, with the game that is their key.
const BYTES_AN_ENTRY: usize = 2500;

pub struct OutputCache {
    networks: usize,
    recent: Mutex<LruCache<Past, Arc<EnsembleOutputs>>>,
    on_disk: OnceLock<DiskCache>,
}

impl OutputCache {
    pub fn new(networks: usize) -> Self {
        Self { networks, recent: Mutex::new(LruCache::sparse(NonZeroUsize::MIN)), on_disk: OnceLock::new() }
    }

    /// Lets the part in memory grow to about this size.
    pub fn reserve(&self, bytes: usize) {
        let mut recent = self.recent();
        let capacity = NonZeroUsize::new(bytes / BYTES_AN_ENTRY).map_or(recent.cap(), |asked| asked.max(recent.cap()));
        recent.resize(capacity);
    }

    /// The first folder that is given stays in use.
    pub fn keep_in(&self, folder: &Path) -> io::Result<()> {
        if self.on_disk.get().is_none() {
            self.on_disk.set(DiskCache::open(folder)?).ok();
        }
        Ok(())
    }

    pub fn get(&self, game: &Past) -> Option<Arc<EnsembleOutputs>> {
        let in_memory = self.recent().get(game).cloned();
        in_memory.or_else(|| {
            let values = self.on_disk.get()?.get(key(game)?.as_bytes())?;
            EnsembleOutputs::from_floats(&values, self.networks).map(Arc::new)
        })
    }

    pub fn put(&self, game: &Past, outputs: &Arc<EnsembleOutputs>) {
        self.recent().put(game.clone(), outputs.clone());
        if let Some(on_disk) = self.on_disk.get()
            && let Some(key) = key(game)
        {
            on_disk.put(key.as_bytes(), &outputs.to_floats());
        }
    }

    fn recent(&self) -> MutexGuard<'_, LruCache<Past, Arc<EnsembleOutputs>>> {
        self.recent.lock().expect("the cache's users do not panic")
    }
}

/// Runs have whole games only.
fn key(game: &Past) -> Option<String> {
    let moves = game.moves().iter().map(|&played| UciMove::from_standard(played).to_string());
    game.is_whole_game().then(|| moves.collect())
}
