//! The dataset on disk: Parquet shards with one row a game, an index of players for each shard,
//! and a manifest. `docs/formats.md` describes the columns.

mod building;
mod checked;
mod claim;
mod columns;
mod index;
mod manifest;
mod merge;
mod shard;

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use playlike_core::stored::Checksum;
use rayon::prelude::*;

pub(crate) use self::building::{Building, Interruption, Work};
pub(crate) use self::checked::CheckedFile;
pub(crate) use self::index::{Entry, write_index};
use self::manifest::{MANIFEST, Manifest, UNFINISHED};
pub(crate) use self::merge::merge_indexes;
use crate::people::People;
use crate::pgn::SourceFile;
use crate::players::{PlayerSummary, Roster, Suggestions};
use crate::{DataError, Game, History, Rules, Selection, Summary, name_key};

/// One Parquet row group: the unit in which games are read and shuffled.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    shard: usize,
    row_group: usize,
}

#[derive(Clone, Debug)]
pub struct Dataset {
    folder: PathBuf,
    manifest: Arc<Manifest>,
    people: Arc<People>,
}

/// Whatever can go wrong inside a Parquet file; the caller adds the file's name.
type Damage = Box<dyn std::error::Error + Send + Sync>;

impl Dataset {
    /// Games in each [`Block`] but a shard's last.
    pub const GAMES_PER_BLOCK: usize = 512;
    /// Bounds the memory of a shard's index, and the footer that each read of a block parses.
    pub const BLOCKS_PER_SHARD: NonZeroUsize = NonZeroUsize::new(256).unwrap();

    pub fn is_at(folder: &Path) -> bool {
        folder.join(MANIFEST).is_file()
    }

    /// Whether games are being written to `folder`, or were until an interruption.
    pub(crate) fn is_begun_at(folder: &Path) -> bool {
        folder.join(UNFINISHED).is_file()
    }

    pub fn open(folder: &Path) -> Result<Self, DataError> {
        if !Self::is_at(folder) && Self::is_begun_at(folder) {
            return Err(DataError::Unfinished(folder.into()));
        }
        Ok(Self::new(folder.into(), Manifest::read(folder)?))
    }

    fn new(folder: PathBuf, manifest: Manifest) -> Self {
        Self { folder, people: manifest.summary.people().into(), manifest: manifest.into() }
    }

    pub(crate) fn people(&self) -> &People {
        &self.people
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

    /// The path and the SHA-256 of each file that it was made from.
    pub fn source_files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.sources().iter().map(|source| (&*source.path, &*source.sha256))
    }

    pub(crate) fn sources(&self) -> &[SourceFile] {
        &self.manifest.sources
    }

    fn shard_games(&self, shard: usize) -> CheckedFile {
        self.manifest.shards[shard].games_in(&self.folder, shard)
    }

    fn shard_players(&self, shard: usize) -> CheckedFile {
        self.manifest.shards[shard].players_in(&self.folder, shard)
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = PathBuf> {
        let shards = 0..self.manifest.shards.len();
        let shards = shards.flat_map(|shard| [self.shard_games(shard).path, self.shard_players(shard).path]);
        shards.chain([self.folder.join(MANIFEST)])
    }

    /// Identifies the games and the filter, wherever the folder lies.
    pub fn checksum(&self) -> String {
        let shards: String = self.manifest.shards.iter().map(|shard| &*shard.games_file.sha256).collect();
        Checksum::of_text(&format!("{}{shards}", self.rules()))
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        let shards = self.manifest.shards.iter().enumerate();
        shards.flat_map(|(shard, about)| (0..about.blocks()).map(move |row_group| Block { shard, row_group }))
    }

    /// With one name for each person.
    pub fn read_block(&self, block: Block) -> Result<Vec<Game>, DataError> {
        let mut games = self.read_block_as_written(block)?;
        games.iter_mut().for_each(|game| self.people.rename(game));
        Ok(games)
    }

    pub(crate) fn read_block_as_written(&self, block: Block) -> Result<Vec<Game>, DataError> {
        self.shard_games(block.shard).read(|file| {
            let batch = file.row_group(block.row_group, &[])?;
            columns::read(&batch, 0..batch.num_rows())
        })
    }

    /// Gives `visit` everyone in the dataset, in order of name. Those with several spellings come last.
    pub fn for_each_player(&self, visit: &mut dyn FnMut(&PlayerSummary)) -> Result<(), DataError> {
        let indexes = Vec::from_iter((0..self.manifest.shards.len()).map(|shard| self.shard_players(shard)));
        self.people.add_up(|visit| merge_indexes(&indexes, visit), visit)
    }

    /// The games in which any of `names` plays, under any spelling. Only the blocks that hold them are read.
    pub(crate) fn games_of(&self, names: &[String]) -> Result<Vec<Game>, DataError> {
        let mut games = Vec::new();
        self.for_each_game_of(names, &mut |game| {
            games.push(game);
            Ok(())
        })?;
        Ok(games)
    }

    fn for_each_game_of(
        &self,
        names: &[String],
        visit: &mut dyn FnMut(Game) -> Result<(), DataError>,
    ) -> Result<(), DataError> {
        let keys = &names.iter().flat_map(|name| self.people.spellings_of(name)).map(|name| name_key(&name)).collect();
        for shards in Vec::from_iter(0..self.manifest.shards.len()).chunks(rayon::current_num_threads()) {
            let games: Result<Vec<_>, _> = shards.par_iter().map(|&shard| self.games_in_shard(shard, keys)).collect();
            for mut game in games?.into_iter().flatten() {
                self.people.rename(&mut game);
                visit(game)?;
            }
        }
        Ok(())
    }

    fn games_in_shard(&self, shard: usize, keys: &HashSet<String>) -> Result<Vec<Game>, DataError> {
        let rows = self.shard_players(shard).read(|index| index::rows_of(index, keys))?;
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        self.shard_games(shard).read(|file| {
            let mut games = Vec::new();
            for rows in rows.chunk_by(|one, next| one / Self::GAMES_PER_BLOCK == next / Self::GAMES_PER_BLOCK) {
                let batch = file.row_group(rows[0] / Self::GAMES_PER_BLOCK, &[])?;
                games.extend(columns::read(&batch, rows.iter().map(|row| row % Self::GAMES_PER_BLOCK))?);
            }
            Ok(games)
        })
    }

    pub fn history(&self, name: &str) -> Result<History, DataError> {
        let games = self.games_of(&[name.into()])?;
        if games.is_empty() {
            return Err(self.unknown_player(name));
        }
        Ok(History::of_player(&self.people.name_of(name), games, self.rules().filter))
    }

    pub(crate) fn unknown_player(&self, name: &str) -> DataError {
        let mut suggestions = Suggestions::new(name);
        let looked = self.for_each_player(&mut |player| suggestions.offer(player));
        looked.err().unwrap_or_else(|| suggestions.into_error(self.folder.display().to_string()))
    }

    /// Writes the games of `players` to a dataset of their own, so that training on a thousand
    /// people does not have to sift a billion games in every epoch.
    pub fn extract(&self, players: &[String], folder: &Path) -> Result<Self, DataError> {
        let mut building = Building::afresh(folder, self.rules(), Self::BLOCKS_PER_SHARD)?;
        let mut summary = Summary::default();
        summary.spellings = self.summary().spellings.clone();
        self.for_each_game_of(players, &mut |game| {
            summary.keep(&game, self.rules().filter.scored_plies(&game, None).count());
            building.push(game).map(drop)
        })?;
        building.work.sources = self.sources().to_vec();
        building.finish(&summary)
    }
}

impl Selection {
    /// Fails if this asks for other games than the dataset at `path` was prepared with.
    pub(crate) fn require_within(&self, prepared: &Rules, path: &Path) -> Result<(), DataError> {
        match self.over(prepared) {
            asked if asked == *prepared => Ok(()),
            asked => {
                Err(DataError::OtherRules { path: path.into(), prepared: prepared.clone().into(), asked: asked.into() })
            }
        }
    }
}

impl Roster {
    /// Also knows these players by every spelling that the datasets have for them.
    pub fn with_spellings<'a>(names: &[String], datasets: impl IntoIterator<Item = &'a Dataset>) -> Self {
        let mut roster = Self::new(names);
        for people in datasets.into_iter().map(Dataset::people) {
            for (place, name) in names.iter().enumerate() {
                people.spellings_of(name).iter().for_each(|spelling| roster.add_spelling(spelling, place));
            }
        }
        roster
    }
}
