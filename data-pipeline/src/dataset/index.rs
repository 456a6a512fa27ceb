//! A shard's index: for each player, sorted by name, their totals and the rows of their games.

use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::sync::Arc;

use arrow_array::types::UInt32Type;
use arrow_array::{Array, ArrayRef, ListArray, RecordBatch, StringArray, UInt64Array};
use parquet::basic::Encoding;
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use playlike_chess::Rating;
use rayon::prelude::*;
use shakmaty::Color;

use super::Damage;
use super::checked::{CheckedWriter, Opened, Seal};
use super::columns::{column, list};
use crate::players::PlayerSummary;
use crate::{Game, PlyFilter, name_key};

const PLAYERS_PER_ROW_GROUP: usize = 4096;

#[derive(Clone, Default)]
pub struct Entry {
    /// As the first game spells it.
    pub name: String,
    pub games: u64,
    pub positions: u64,
    pub rating_sum: u64,
    pub rows: Vec<u32>,
}

impl Entry {
    /// One for each player, with its key. Someone who plays themselves counts as White only, as in
    /// their history.
    pub fn of_players(game: &Game, filter: PlyFilter) -> impl Iterator<Item = (String, Self)> {
        let keys = game.players.as_ref().map(|name| name_key(name));
        let sides = if keys.white == keys.black { 1 } else { 2 };
        [(Color::White, keys.white), (Color::Black, keys.black)].into_iter().take(sides).map(move |(side, key)| {
            let positions = filter.scored_plies(game, Some(side)).count() as u64;
            let (name, rating_sum) = (game.players[side].clone(), game.ratings[side].0.into());
            (key, Self { name, games: 1, positions, rating_sum, rows: Vec::new() })
        })
    }

    /// Adds the same player's later games.
    pub fn absorb(&mut self, later: Self) {
        if self.games == 0 {
            self.name = later.name;
        }
        self.games += later.games;
        self.positions += later.positions;
        self.rating_sum += later.rating_sum;
        self.rows.extend(later.rows);
    }

    pub fn into_summary(self) -> PlayerSummary {
        let Self { name, games, positions, rating_sum, .. } = self;
        PlayerSummary { name, games, positions, rating: Rating::mean(rating_sum, games) }
    }
}

/// `entries` are sorted by key.
pub fn write_index(path: &Path, entries: &[(String, Entry)]) -> io::Result<Seal> {
    let properties = WriterProperties::builder()
        .set_statistics_enabled(EnabledStatistics::None)
        .set_column_statistics_enabled("player".into(), EnabledStatistics::Chunk)
        .set_column_dictionary_enabled("player".into(), false)
        .set_column_encoding("player".into(), Encoding::DELTA_BYTE_ARRAY)
        .set_column_dictionary_enabled("name".into(), false);
    let mut file = CheckedWriter::create(path, &columns(&[]), properties)?;
    file.write(entries.par_chunks(PLAYERS_PER_ROW_GROUP).map(columns))?;
    file.commit()
}

fn columns(entries: &[(String, Entry)]) -> RecordBatch {
    let numbers = |value: fn(&Entry) -> u64| -> ArrayRef {
        Arc::new(UInt64Array::from_iter_values(entries.iter().map(|(_, entry)| value(entry))))
    };
    let names = entries.iter().map(|(key, entry)| (entry.name != *key).then_some(&entry.name));
    let rows = entries.iter().map(|(_, entry)| Some(entry.rows.iter().copied().map(Some)));
    let columns: [(&str, ArrayRef, bool); 6] = [
        ("player", Arc::new(StringArray::from_iter_values(entries.iter().map(|(key, _)| key))), false),
        ("name", Arc::new(StringArray::from_iter(names)), true),
        ("games", numbers(|entry| entry.games), false),
        ("positions", numbers(|entry| entry.positions), false),
        ("rating_sum", numbers(|entry| entry.rating_sum), false),
        ("rows", Arc::new(ListArray::from_iter_primitive::<UInt32Type, _, _>(rows)), false),
    ];
    RecordBatch::try_from_iter_with_nullable(columns).expect("every column has a row for each player")
}

/// The rows, in order, of the games in which any of `keys` plays.
pub fn rows_of(index: &Opened, keys: &HashSet<String>) -> Result<Vec<usize>, Damage> {
    let mut found = Vec::new();
    for (number, _) in index.row_groups().iter().enumerate().filter(|(_, group)| may_hold(group, keys)) {
        let batch = index.row_group(number, &["player", "rows"])?;
        let (players, rows): (&StringArray, &ListArray) = (column(&batch, "player")?, column(&batch, "rows")?);
        for entry in (0..batch.num_rows()).filter(|&entry| keys.contains(players.value(entry))) {
            found.extend(list::<UInt32Type>(rows, entry)?.values().iter().map(|&row| row as usize));
        }
    }
    found.sort_unstable();
    found.dedup();
    Ok(found)
}

/// Whether a key lies within the group's range of names.
fn may_hold(group: &RowGroupMetaData, keys: &HashSet<String>) -> bool {
    let statistics = group.columns().first().and_then(|names| names.statistics());
    let range = statistics.and_then(|names| Some(names.min_bytes_opt()?..=names.max_bytes_opt()?));
    range.is_none_or(|range| keys.iter().any(|key| range.contains(&key.as_bytes())))
}

/// One row group of an index, without the rows of the games.
pub struct Totals {
    keys: StringArray,
    names: StringArray,
    numbers: [UInt64Array; 3],
}

impl Totals {
    pub fn read(index: &Opened, row_group: usize) -> Result<Self, Damage> {
        let batch = index.row_group(row_group, &["player", "name", "games", "positions", "rating_sum"])?;
        Ok(Self {
            keys: column::<StringArray>(&batch, "player")?.clone(),
            names: column::<StringArray>(&batch, "name")?.clone(),
            numbers: [
                column::<UInt64Array>(&batch, "games")?.clone(),
                column::<UInt64Array>(&batch, "positions")?.clone(),
                column::<UInt64Array>(&batch, "rating_sum")?.clone(),
            ],
        })
    }

    pub fn get(&self, row: usize) -> Option<(String, Entry)> {
        let key = (row < self.keys.len()).then(|| self.keys.value(row))?;
        let name = if self.names.is_valid(row) { self.names.value(row) } else { key };
        let [games, positions, rating_sum] = self.numbers.each_ref().map(|numbers| numbers.value(row));
        Some((key.into(), Entry { name: name.into(), games, positions, rating_sum, rows: Vec::new() }))
    }
}
