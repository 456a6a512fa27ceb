//! Writing one shard: its games, a few blocks at a time, and then its index.

use std::io;
use std::path::{Path, PathBuf};

use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use playlike_chess::MoveIndex;
use rayon::prelude::*;
use shakmaty::Color;

use super::checked::{CheckedWriter, FORMAT};
use super::index::{Entry, write_index};
use super::manifest::{GAMES, PLAYERS, Shard, shard_path};
use super::{Dataset, columns};
use crate::{Game, PlyFilter};

pub struct ShardWriter {
    file: CheckedWriter,
    index_path: PathBuf,
    filter: PlyFilter,
    written: usize,
    waiting: Vec<Game>,
    /// One for each player of each game.
    entries: Vec<(String, Entry)>,
}

impl ShardWriter {
    pub fn create(folder: &Path, number: usize, filter: PlyFilter) -> io::Result<Self> {
        // A shard carries the move vocabulary, so that other tools can spell its moves.
        let moves = Vec::from_iter(MoveIndex::all().map(|index| index.uci(Color::White).to_string())).join(" ");
        let metadata = KeyValue::new("playlike".into(), FORMAT.to_json(&serde_json::json!({ "moves": moves })));
        let properties = WriterProperties::builder()
            .set_statistics_enabled(EnabledStatistics::None)
            .set_column_dictionary_enabled("id".into(), false)
            .set_key_value_metadata(Some(vec![metadata]));
        Ok(Self {
            file: CheckedWriter::create(&shard_path(folder, GAMES, number), &columns::write(&[]), properties)?,
            index_path: shard_path(folder, PLAYERS, number),
            filter,
            written: 0,
            waiting: Vec::new(),
            entries: Vec::new(),
        })
    }

    pub fn games(&self) -> usize {
        self.written + self.waiting.len()
    }

    pub fn push(&mut self, game: Game) -> io::Result<()> {
        self.waiting.push(game);
        let is_full = self.waiting.len() == Dataset::GAMES_PER_BLOCK * rayon::current_num_threads();
        if is_full { self.write_waiting() } else { Ok(()) }
    }

    fn write_waiting(&mut self) -> io::Result<()> {
        self.file.write(self.waiting.par_chunks(Dataset::GAMES_PER_BLOCK).map(columns::write))?;
        let (first_row, filter) = (self.written, self.filter);
        self.entries.par_extend(self.waiting.par_iter().enumerate().flat_map_iter(|(place, game)| {
            let rows = vec![(first_row + place) as u32];
            Entry::of_players(game, filter).map(move |(key, entry)| (key, Entry { rows: rows.clone(), ..entry }))
        }));
        self.written += self.waiting.len();
        self.waiting.clear();
        Ok(())
    }

    pub fn commit(mut self) -> io::Result<Shard> {
        self.write_waiting()?;
        self.entries.par_sort_by(|(one, _), (other, _)| one.cmp(other));
        self.entries.dedup_by(|(later_key, later), (key, entry)| {
            let is_same_player = later_key == key;
            if is_same_player {
                entry.absorb(std::mem::take(later));
            }
            is_same_player
        });
        let (games_file, players_file) =
            rayon::join(|| self.file.commit(), || write_index(&self.index_path, &self.entries));
        Ok(Shard { games: self.written, games_file: games_file?, players_file: players_file? })
    }
}
