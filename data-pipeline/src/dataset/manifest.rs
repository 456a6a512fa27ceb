//! What a dataset's folder holds, and where.

use std::path::{Path, PathBuf};

use playlike_core::stored::StoredError;
use serde::{Deserialize, Serialize};

use super::Dataset;
use super::checked::{CheckedFile, FORMAT, Seal};
use crate::pgn::SourceFile;
use crate::{Rules, Summary};

pub const MANIFEST: &str = "manifest.json";
/// Of a `prepare` that is running, or was interrupted.
pub const UNFINISHED: &str = "unfinished.json";
pub const GAMES: &str = "games";
pub const PLAYERS: &str = "players";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub rules: Rules,
    pub sources: Vec<SourceFile>,
    pub summary: Summary,
    pub shards: Vec<Shard>,
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self, StoredError> {
        let path = folder.join(MANIFEST);
        let manifest: Self = FORMAT.read(&path)?;
        let most = Dataset::BLOCKS_PER_SHARD.get() * Dataset::GAMES_PER_BLOCK;
        let games = manifest.shards.iter().map(|shard| (shard.games <= most).then_some(shard.games as u64));
        match games.sum::<Option<u64>>() == Some(manifest.summary.games_kept) {
            true => Ok(manifest),
            false => Err(FORMAT.unreadable(&path, "its shards do not add up to its games")),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shard {
    pub games: usize,
    pub games_file: Seal,
    pub players_file: Seal,
}

impl Shard {
    pub fn blocks(&self) -> usize {
        self.games.div_ceil(Dataset::GAMES_PER_BLOCK)
    }

    pub fn games_in(&self, folder: &Path, number: usize) -> CheckedFile {
        CheckedFile { path: shard_path(folder, GAMES, number), seal: self.games_file.clone() }
    }

    pub fn players_in(&self, folder: &Path, number: usize) -> CheckedFile {
        CheckedFile { path: shard_path(folder, PLAYERS, number), seal: self.players_file.clone() }
    }
}

/// `kind` is [`GAMES`] or [`PLAYERS`].
pub fn shard_path(folder: &Path, kind: &str, number: usize) -> PathBuf {
    folder.join(kind).join(format!("{number:05}.parquet"))
}
