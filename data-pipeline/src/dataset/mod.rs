//! The dataset on disk: Parquet shards with one row a game, an index of players for each shard,
//! and a manifest. `docs/formats.md` describes the columns.

mod columns;
mod index;
mod writer;

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use parquet::arrow::arrow_reader::{ParquetRecordBatchReaderBuilder, RowSelection};
use playlike_encoding::Rating;
use playlike_encoding::stored::{Checksum, Format};
use serde::{Deserialize, Serialize};

pub(crate) use self::writer::DatasetWriter;
use crate::game::name_key;
use crate::pgn::SourceFile;
use crate::players::{PlayerSummary, Roster, unknown_player};
use crate::{DataError, Game, History, Rules, Summary};

const FORMAT: Format = Format { name: "playlike-dataset", version: 1 };
const MANIFEST: &str = "manifest.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Manifest {
    rules: Rules,
    sources: Vec<SourceFile>,
    summary: Summary,
    shards: Vec<Shard>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Shard {
    games: usize,
    row_groups: usize,
    sha256: String,
}

/// One Parquet row group: the unit in which games are read and shuffled.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    shard: usize,
    row_group: usize,
}

#[derive(Clone, Debug)]
pub struct Dataset {
    folder: PathBuf,
    manifest: Manifest,
}

/// Whatever can go wrong inside a Parquet file; the caller adds the file's name.
type Damage = Box<dyn std::error::Error + Send + Sync>;

fn games_path(folder: &Path, shard: usize) -> PathBuf {
    folder.join(format!("games/{shard:05}.parquet"))
}

fn index_path(folder: &Path, shard: usize) -> PathBuf {
    folder.join(format!("players/{shard:05}.parquet"))
}

fn read_parquet<T>(
    path: &Path,
    read: impl FnOnce(ParquetRecordBatchReaderBuilder<File>) -> Result<T, Damage>,
) -> Result<T, DataError> {
    let file = fs_err::File::open(path)?.into_parts().0;
    let contents = ParquetRecordBatchReaderBuilder::try_new(file).map_err(Damage::from).and_then(read);
    Ok(contents.map_err(|damage| FORMAT.unreadable(path, damage))?)
}

impl Dataset {
    /// Games in each [`Block`] but a shard's last.
    pub const GAMES_PER_BLOCK: usize = 512;

    pub fn is_at(folder: &Path) -> bool {
        folder.join(MANIFEST).is_file()
    }

    pub fn open(folder: &Path) -> Result<Self, DataError> {
        Ok(Self { folder: folder.into(), manifest: FORMAT.read(&folder.join(MANIFEST))? })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn rules(&self) -> &Rules {
        &self.manifest.rules
    }

    pub fn summary(&self) -> &Summary {
        &self.manifest.summary
    }

    pub(crate) fn sources(&self) -> &[SourceFile] {
        &self.manifest.sources
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = PathBuf> {
        (0..self.manifest.shards.len())
            .flat_map(|shard| [games_path(&self.folder, shard), index_path(&self.folder, shard)])
    }

    /// Identifies the games and the filter, wherever the folder lies.
    pub fn checksum(&self) -> String {
        let shards: String = self.manifest.shards.iter().map(|shard| &*shard.sha256).collect();
        Checksum::of_text(&format!("{}{shards}", self.rules()))
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        let shards = self.manifest.shards.iter().enumerate();
        shards.flat_map(|(shard, about)| (0..about.row_groups).map(move |row_group| Block { shard, row_group }))
    }

    pub fn read_block(&self, block: Block) -> Result<Vec<Game>, DataError> {
        read_parquet(&games_path(&self.folder, block.shard), |file| {
            if block.row_group >= file.metadata().num_row_groups() {
                return Err("it is shorter than the manifest says".into());
            }
            columns::read(file.with_row_groups(vec![block.row_group]))
        })
    }

    /// Everyone in the dataset, by name.
    pub fn players(&self) -> Result<Vec<PlayerSummary>, DataError> {
        let mut totals: BTreeMap<String, [u64; 3]> = BTreeMap::new();
        for shard in 0..self.manifest.shards.len() {
            for (name, entry) in read_parquet(&index_path(&self.folder, shard), |file| index::read(file, None))? {
                let [games, positions, rating_sum] = totals.entry(name).or_default();
                *games += entry.rows.len() as u64;
                *positions += entry.positions;
                *rating_sum += entry.rating_sum;
            }
        }
        let summary = |(name, [games, positions, rating_sum]): (String, [u64; 3])| PlayerSummary {
            name,
            games,
            positions,
            rating: Rating::mean(rating_sum, games),
        };
        Ok(totals.into_iter().map(summary).collect())
    }

    /// The games of a shard in which any of `keys` plays. Only the blocks that hold them are read.
    fn games_of(&self, shard: usize, keys: &HashSet<String>) -> Result<Vec<Game>, DataError> {
        let entries = read_parquet(&index_path(&self.folder, shard), |file| index::read(file, Some(keys)))?;
        let mut rows: Vec<usize> = entries.iter().flat_map(|(_, entry)| &entry.rows).map(|&row| row as usize).collect();
        rows.sort_unstable();
        rows.dedup();
        let Some(&last) = rows.last() else { return Ok(Vec::new()) };
        read_parquet(&games_path(&self.folder, shard), |file| {
            let (mut groups, mut wanted) = (Vec::new(), Vec::new());
            // Rows before this group: in the file, and in the groups chosen so far.
            let (mut start, mut chosen) = (0, 0);
            for (group, about) in file.metadata().row_groups().iter().enumerate() {
                let end = start + about.num_rows() as usize;
                let inside = &rows[rows.partition_point(|&row| row < start)..rows.partition_point(|&row| row < end)];
                if !inside.is_empty() {
                    groups.push(group);
                    wanted.extend(inside.iter().map(|row| row - start + chosen));
                    chosen += end - start;
                }
                start = end;
            }
            if last >= start {
                return Err("it is shorter than its index says".into());
            }
            let selection = RowSelection::from_consecutive_ranges(wanted.into_iter().map(|row| row..row + 1), chosen);
            columns::read(file.with_row_groups(groups).with_row_selection(selection))
        })
    }

    pub fn history(&self, name: &str) -> Result<History, DataError> {
        let keys = HashSet::from([name_key(name)]);
        let mut games = Vec::new();
        for shard in 0..self.manifest.shards.len() {
            games.extend(self.games_of(shard, &keys)?);
        }
        if games.is_empty() {
            let players = self.players()?;
            return Err(unknown_player(name, &self.folder.display(), players.iter().map(|player| &*player.name)));
        }
        Ok(History::of_player(name, games, self.rules().filter))
    }

    /// Writes the games of `players` to a dataset of their own, so that training on a thousand
    /// people does not have to sift a billion games in every epoch.
    pub fn extract(&self, players: &Roster, folder: &Path) -> Result<Self, DataError> {
        let keys = players.keys();
        let mut writer = DatasetWriter::create(folder, self.rules())?;
        let mut summary = Summary::default();
        for shard in 0..self.manifest.shards.len() {
            for game in self.games_of(shard, &keys)? {
                summary.keep(self.rules().filter.scored_plies(&game, None).count());
                writer.push(game)?;
            }
        }
        writer.finish(self.sources().to_vec(), summary)
    }
}
