//! Keeping processes out of each other's way in a folder. The system frees a lock when its process ends.
//!
//! Some network file systems have no locks; that is no reason not to train.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use playlike_core::Shard;

use crate::EngineError;
use crate::ranks::Ranks;

const FILE: &str = ".lock";

pub struct RunLock {
    _files: Vec<File>,
}

fn open(folder: &Path, name: &Path) -> io::Result<File> {
    fs_err::create_dir_all(folder)?;
    // Windows cannot lock a file that is open only for appending.
    Ok(fs_err::OpenOptions::new()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(folder.join(name))?
        .into_parts()
        .0)
}

impl RunLock {
    /// Different shards may work in a folder together, and nothing else may. The leader holds it for all ranks.
    pub fn take(folder: &Path, shard: Shard) -> Result<Self, EngineError> {
        if !Ranks::current().is_leader() {
            return Ok(Self { _files: Vec::new() });
        }
        let whole = open(folder, FILE.as_ref())?;
        let own = (!shard.is_whole()).then(|| open(folder, &shard.part_of(FILE.as_ref()))).transpose()?;
        let outcome = own.as_ref().map_or_else(|| whole.try_lock(), |own| whole.try_lock_shared().and(own.try_lock()));
        match outcome {
            Err(TryLockError::WouldBlock) => Err(EngineError::Busy(folder.into())),
            _ => Ok(Self { _files: own.into_iter().chain([whole]).collect() }),
        }
    }

    /// Waits for whoever has the folder now.
    pub fn in_turn(folder: &Path) -> io::Result<Self> {
        let file = Ranks::current().is_leader().then(|| open(folder, FILE.as_ref())).transpose()?;
        Ok(Self { _files: file.into_iter().filter(|file| file.lock().is_ok()).collect() })
    }
}
