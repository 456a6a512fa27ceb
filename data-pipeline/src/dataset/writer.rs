//! Writing a dataset, one block at a time.

use std::io;
use std::mem;
use std::path::{Path, PathBuf};

use arrow_array::RecordBatch;
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};
use playlike_encoding::MoveIndex;
use playlike_encoding::stored::{Checksum, PendingFile};
use shakmaty::Color;
use tempfile::TempDir;

use super::index::Index;
use super::{Dataset, FORMAT, MANIFEST, Manifest, Shard, columns, games_path, index_path};
use crate::pgn::SourceFile;
use crate::{DataError, Game, Rules, Summary};

/// Bounds the memory of a shard's index, and the footer that each read of a block parses.
const GAMES_PER_SHARD: usize = 256 * Dataset::GAMES_PER_BLOCK;
const PLAYERS_PER_ROW_GROUP: usize = 4096;
const SCRATCH_PREFIX: &str = ".preparing-";

/// Builds the shards in a hidden folder, moves them up when they are whole, and writes the manifest
/// last. The destination itself is never renamed, as it may be a link or a mount point.
pub struct DatasetWriter {
    // Dropped in this order, so that a failure leaves nothing behind.
    scratch: TempDir,
    destination: Destination,
    rules: Rules,
    block: Vec<Game>,
    shard: Option<OpenShard>,
    shards: Vec<Shard>,
}

struct Destination {
    folder: PathBuf,
    is_new: bool,
}

impl Drop for Destination {
    fn drop(&mut self) {
        if self.is_new {
            // Fails, as it should, if the folder holds a dataset.
            let _ = std::fs::remove_dir(&self.folder);
        }
    }
}

struct OpenShard {
    file: ArrowWriter<PendingFile>,
    index: Index,
    games: usize,
}

impl DatasetWriter {
    pub fn create(folder: &Path, rules: &Rules) -> Result<Self, DataError> {
        let is_new = !folder.exists();
        fs_err::create_dir_all(folder)?;
        let entries = fs_err::read_dir(folder)?.collect::<Result<Vec<_>, _>>()?;
        if !entries.iter().all(|entry| entry.file_name().to_string_lossy().starts_with(SCRATCH_PREFIX)) {
            return Err(DataError::Occupied(folder.into()));
        }
        // What an interrupted `prepare` left.
        entries.iter().try_for_each(|entry| fs_err::remove_dir_all(entry.path()))?;
        Ok(Self {
            scratch: TempDir::with_prefix_in(SCRATCH_PREFIX, folder)?,
            destination: Destination { folder: folder.into(), is_new },
            rules: rules.clone(),
            block: Vec::new(),
            shard: None,
            shards: Vec::new(),
        })
    }

    pub fn push(&mut self, game: Game) -> Result<(), DataError> {
        self.block.push(game);
        if self.block.len() == Dataset::GAMES_PER_BLOCK {
            self.write_block()?;
        }
        Ok(())
    }

    pub fn finish(mut self, sources: Vec<SourceFile>, summary: Summary) -> Result<Dataset, DataError> {
        if !self.block.is_empty() {
            self.write_block()?;
        }
        self.close_shard()?;
        let manifest = Manifest { rules: self.rules, sources, summary, shards: self.shards };
        let folder = self.destination.folder.clone();
        for entry in fs_err::read_dir(self.scratch.path())?.collect::<Result<Vec<_>, _>>()? {
            fs_err::rename(entry.path(), folder.join(entry.file_name()))?;
        }
        FORMAT.write(&folder.join(MANIFEST), &manifest)?;
        Ok(Dataset { folder, manifest })
    }

    fn write_block(&mut self) -> io::Result<()> {
        let games = mem::take(&mut self.block);
        let batch = columns::write(&games);
        let shard = match &mut self.shard {
            Some(shard) => shard,
            None => {
                let path = games_path(self.scratch.path(), self.shards.len());
                let file = create_parquet(&path, &batch, game_properties())?;
                self.shard.insert(OpenShard { file, index: Index::default(), games: 0 })
            }
        };
        shard.file.write(&batch)?;
        for game in &games {
            shard.index.add(shard.games as u32, game, self.rules.filter);
            shard.games += 1;
        }
        if shard.games == GAMES_PER_SHARD { self.close_shard() } else { Ok(()) }
    }

    fn close_shard(&mut self) -> io::Result<()> {
        let Some(OpenShard { file, index, games }) = self.shard.take() else { return Ok(()) };
        let (folder, number) = (self.scratch.path(), self.shards.len());
        file.into_inner()?.commit()?;

        let index = index.into_columns();
        let mut file = create_parquet(&index_path(folder, number), &index, properties(PLAYERS_PER_ROW_GROUP))?;
        file.write(&index)?;
        file.into_inner()?.commit()?;

        let sha256 = Checksum::of_file(&games_path(folder, number))?;
        self.shards.push(Shard { games, row_groups: games.div_ceil(Dataset::GAMES_PER_BLOCK), sha256 });
        Ok(())
    }
}

fn create_parquet(
    path: &Path,
    like: &RecordBatch,
    properties: WriterPropertiesBuilder,
) -> io::Result<ArrowWriter<PendingFile>> {
    Ok(ArrowWriter::try_new(PendingFile::create(path)?, like.schema(), Some(properties.build()))?)
}

fn properties(rows_per_group: usize) -> WriterPropertiesBuilder {
    WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_max_row_group_row_count(Some(rows_per_group))
}

/// A shard carries the move vocabulary, so that other tools can spell its moves.
fn game_properties() -> WriterPropertiesBuilder {
    let moves: Vec<String> = MoveIndex::all().map(|index| index.uci(Color::White).to_string()).collect();
    let metadata = KeyValue::new("playlike".into(), FORMAT.to_json(&serde_json::json!({ "moves": moves })));
    properties(Dataset::GAMES_PER_BLOCK)
        .set_statistics_enabled(EnabledStatistics::None)
        .set_key_value_metadata(Some(vec![metadata]))
}
