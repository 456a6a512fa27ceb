//! A dataset's folder while games are added to it.
//!
//! Shards are never changed once written. After each, `unfinished.json` records how far the work has
//! come; `manifest.json` is replaced only at the end. So whenever the process dies, the folder holds
//! the dataset as it was before, if there was one, and all that is needed to go on.

use std::num::NonZeroUsize;
use std::path::Path;

use arrow_array::UInt64Array;
use playlike_chess::GameId;
use playlike_core::stored::Format;
use serde::{Deserialize, Serialize};

use super::Dataset;
use super::checked::FORMAT;
use super::claim::{Claim, Keep};
use super::columns::{self, column};
use super::manifest::{MANIFEST, Manifest, Shard, UNFINISHED};
use super::shard::ShardWriter;
use crate::pgn::{Bookmark, Duplicates, FINGERPRINTS_REMEMBERED, Fingerprint, IDS_REMEMBERED, SourceFile};
use crate::{DataError, Game, Rules, Selection, Summary};

const WORK_FORMAT: Format = Format { name: "playlike-unfinished-dataset", version: 1 };

/// The dataset so far.
#[derive(Clone, Serialize, Deserialize)]
pub struct Work {
    pub rules: Rules,
    /// The files that have been read to their end.
    pub sources: Vec<SourceFile>,
    shards: Vec<Shard>,
    /// Of what the manifest does not have yet.
    pub added: Summary,
    pub interruption: Option<Interruption>,
}

/// Where the latest shard ends.
#[derive(Clone, Serialize, Deserialize)]
pub struct Interruption {
    pub file: String,
    pub bookmark: Bookmark,
}

pub struct Building {
    pub work: Work,
    finished: Option<Dataset>,
    games_per_shard: usize,
    // Dropped in this order, so that the folder is tidied last.
    shard: Option<ShardWriter>,
    claim: Claim,
}

impl Building {
    /// Takes up whatever the folder holds: nothing, a dataset, or interrupted work. Changes nothing yet.
    pub fn open(folder: &Path, selection: &Selection, blocks_per_shard: NonZeroUsize) -> Result<Self, DataError> {
        let claim = Claim::new(folder)?;
        let finished = Dataset::is_at(folder).then(|| Dataset::open(folder)).transpose()?;
        let unfinished = folder.join(UNFINISHED);
        let interrupted: Option<Work> = unfinished.exists().then(|| WORK_FORMAT.read(&unfinished)).transpose()?;
        let (sources, shards) =
            finished.as_ref().map(|old| (old.sources().to_vec(), old.manifest.shards.clone())).unwrap_or_default();
        // With fewer sources than the manifest, the work was finished, and only not tidied.
        let interrupted = interrupted.filter(|work| work.interruption.is_some() && work.sources.len() >= sources.len());
        let work = interrupted.unwrap_or_else(|| {
            let rules = finished.as_ref().map_or_else(|| selection.rules(), |old| old.rules().clone());
            Work { rules, sources, shards, added: Summary::default(), interruption: None }
        });
        selection.require_within(&work.rules, folder)?;
        for (number, shard) in work.shards.iter().enumerate() {
            shard.games_in(folder, number).require_whole()?;
            shard.players_in(folder, number).require_whole()?;
        }
        let games_per_shard = blocks_per_shard.min(Dataset::BLOCKS_PER_SHARD).get() * Dataset::GAMES_PER_BLOCK;
        Ok(Self { work, finished, games_per_shard, shard: None, claim })
    }

    /// Marks the folder as playlike's, and clears away what an interruption left unrecorded.
    pub fn begin(&mut self) -> Result<(), DataError> {
        self.record()?;
        self.claim.remove_strays();
        Ok(())
    }

    fn record(&mut self) -> Result<(), DataError> {
        WORK_FORMAT.write_sealed(&self.claim.folder.join(UNFINISHED), &self.work)?;
        self.claim.keep = Some(Keep { shards: self.work.shards.len(), work: self.work.interruption.is_some() });
        Ok(())
    }

    /// Opens and begins, for work that cannot be taken up again.
    pub fn afresh(folder: &Path, rules: &Rules, blocks_per_shard: NonZeroUsize) -> Result<Self, DataError> {
        let mut building = Self::open(folder, &Selection::default(), blocks_per_shard)?;
        if building.finished.is_some() || building.work.interruption.is_some() {
            return Err(DataError::Occupied(folder.into()));
        }
        building.work.rules = rules.clone();
        building.begin()?;
        Ok(building)
    }

    /// The dataset that is being added to.
    pub fn finished(&self) -> Option<&Dataset> {
        self.finished.as_ref()
    }

    pub fn new_sources(&self) -> &[SourceFile] {
        &self.work.sources[self.finished().map_or(0, |old| old.sources().len())..]
    }

    /// The error for games that are not those of the interrupted work.
    pub fn other_games(&self) -> DataError {
        let folder = self.claim.folder.clone();
        let to_delete = if self.finished.is_some() { folder.join(UNFINISHED) } else { folder.clone() };
        let file = self.work.interruption.as_ref().map(|at| at.file.clone()).unwrap_or_default();
        DataError::OtherGames { folder, file, to_delete }
    }

    /// The latest games, as a reader that had just read them would remember them.
    pub fn latest_games(&self) -> Result<Duplicates, DataError> {
        let (mut seen, mut later) =
            (Duplicates::default(), self.work.shards.iter().map(|shard| shard.games).sum::<usize>());
        for (number, shard) in self.work.shards.iter().enumerate() {
            later -= shard.games;
            if later >= IDS_REMEMBERED {
                continue;
            }
            shard.games_in(&self.claim.folder, number).read(|file| {
                for block in 0..shard.blocks() {
                    let ids = file.row_group(block, &["id"])?;
                    column::<UInt64Array>(&ids, "id")?.values().iter().for_each(|&id| seen.remember_id(GameId(id)));
                    if later < FINGERPRINTS_REMEMBERED {
                        for game in columns::read(&file.row_group(block, &[])?, 0..ids.num_rows())? {
                            seen.insert_fingerprint(Fingerprint::of_stored(&game));
                        }
                    }
                }
                Ok(())
            })?;
        }
        Ok(seen)
    }

    /// Says whether the game has completed a shard.
    pub fn push(&mut self, game: Game) -> Result<bool, DataError> {
        let shard = match &mut self.shard {
            Some(shard) => shard,
            none => {
                none.insert(ShardWriter::create(&self.claim.folder, self.work.shards.len(), self.work.rules.filter)?)
            }
        };
        shard.push(game)?;
        let is_full = shard.games() == self.games_per_shard;
        if is_full {
            self.close_shard()?;
        }
        Ok(is_full)
    }

    fn close_shard(&mut self) -> Result<(), DataError> {
        self.work.shards.extend(self.shard.take().map(ShardWriter::commit).transpose()?);
        Ok(())
    }

    /// Records the work up to the shard that has just been completed.
    pub fn save(&mut self, added: &Summary, at: Interruption) -> Result<(), DataError> {
        (self.work.added, self.work.interruption) = (added.clone(), Some(at));
        self.record()
    }

    pub fn finish(mut self, added: &Summary) -> Result<Dataset, DataError> {
        self.close_shard()?;
        let mut summary = self.finished.map(|old| old.summary().clone()).unwrap_or_default();
        summary.merge(added);
        let Work { rules, sources, shards, .. } = self.work;
        // An archive that has since been read in full is no longer worth a note.
        summary.early_ends.retain(|end| {
            sources.iter().rfind(|source| source.is_named_as(&end.file)).is_none_or(|latest| latest.cut_at.is_some())
        });
        let (folder, manifest) = (self.claim.folder.clone(), Manifest { rules, sources, summary, shards });
        FORMAT.write_sealed(&folder.join(MANIFEST), &manifest)?;
        self.claim.keep = Some(Keep { shards: manifest.shards.len(), work: false });
        Ok(Dataset::new(folder, manifest))
    }
}
