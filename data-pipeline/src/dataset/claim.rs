//! Locking and tidying a dataset's folder.

use std::path::{Path, PathBuf};

use playlike_core::lock::Lock;

use super::Dataset;
use super::manifest::{GAMES, PLAYERS, UNFINISHED};
use crate::DataError;

/// The sole right to write to a folder. On release, it removes what has not been recorded.
pub struct Claim {
    pub folder: PathBuf,
    is_new: bool,
    lock: Option<Lock>,
    /// `None` until writing begins.
    pub keep: Option<Keep>,
}

#[derive(Clone, Copy)]
pub struct Keep {
    pub shards: usize,
    /// Whether there is unfinished work to go on with.
    pub work: bool,
}

/// As `tempfile` names them.
fn is_temporary(name: &str) -> bool {
    name.starts_with(".tmp") && name.len() == 10
}

fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name().to_string_lossy().into_owned())
}

impl Claim {
    pub fn new(folder: &Path) -> Result<Self, DataError> {
        let is_new = !folder.exists();
        fs_err::create_dir_all(folder)?;
        let is_ours = Dataset::is_at(folder) || Dataset::is_begun_at(folder);
        if !is_ours && !names_in(folder).all(|name| name.ends_with(".playlike-lock") || is_temporary(&name)) {
            return Err(DataError::Occupied(folder.into()));
        }
        let lock = Lock::try_take(&folder.join("dataset"))?.ok_or_else(|| DataError::Busy(folder.into()))?;
        Ok(Self { folder: folder.into(), is_new, lock: Some(lock), keep: None })
    }

    /// What is left if this fails does no harm: nothing lists it, and a later shard replaces it.
    pub fn remove_strays(&self) {
        let Some(Keep { shards, .. }) = self.keep else { return };
        for name in names_in(&self.folder).filter(|name| is_temporary(name)) {
            let _ = std::fs::remove_file(self.folder.join(name));
        }
        for folder in [GAMES, PLAYERS].map(|kind| self.folder.join(kind)) {
            let number =
                |name: &str| name.strip_suffix(".parquet").filter(|digits| digits.len() == 5)?.parse::<usize>().ok();
            for name in names_in(&folder).filter(|name| is_temporary(name) || number(name) >= Some(shards)) {
                let _ = std::fs::remove_file(folder.join(name));
            }
            let _ = std::fs::remove_dir(folder);
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.remove_strays();
        if self.keep.is_some_and(|keep| !keep.work) {
            let _ = std::fs::remove_file(self.folder.join(UNFINISHED));
        }
        self.lock = None;
        if self.is_new {
            // Fails, as it should, if the folder holds anything.
            let _ = std::fs::remove_dir(&self.folder);
        }
    }
}
