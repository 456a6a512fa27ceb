//! A shard's index: for each player, sorted by name, the rows of their games.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::sync::Arc;

use arrow_array::types::UInt32Type;
use arrow_array::{ArrayRef, ListArray, RecordBatch, StringArray, UInt64Array};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::file::metadata::RowGroupMetaData;
use shakmaty::Color;

use super::Damage;
use super::columns::{column, list};
use crate::game::name_key;
use crate::{Filter, Game};

#[derive(Default)]
pub struct Entry {
    pub rows: Vec<u32>,
    pub positions: u64,
    pub rating_sum: u64,
}

#[derive(Default)]
pub struct Index(BTreeMap<String, Entry>);

impl Index {
    pub fn add(&mut self, row: u32, game: &Game, filter: Filter) {
        for side in Color::ALL {
            let entry = self.0.entry(name_key(&game.players[side])).or_default();
            // Someone who plays themselves counts as White only, as in their history.
            if entry.rows.last() != Some(&row) {
                entry.rows.push(row);
                entry.positions += filter.scored_plies(game, Some(side)).count() as u64;
                entry.rating_sum += u64::from(game.ratings[side].0);
            }
        }
    }

    pub fn into_columns(self) -> RecordBatch {
        let entries = || self.0.values();
        let rows = entries().map(|entry| Some(entry.rows.iter().copied().map(Some)));
        let columns: [(&str, ArrayRef); 4] = [
            ("player", Arc::new(StringArray::from_iter_values(self.0.keys()))),
            ("rows", Arc::new(ListArray::from_iter_primitive::<UInt32Type, _, _>(rows))),
            ("positions", Arc::new(UInt64Array::from_iter_values(entries().map(|entry| entry.positions)))),
            ("rating_sum", Arc::new(UInt64Array::from_iter_values(entries().map(|entry| entry.rating_sum)))),
        ];
        RecordBatch::try_from_iter(columns).expect("every column has a row for each player")
    }
}

/// The entries of `keys`, or of everyone.
pub fn read(
    file: ParquetRecordBatchReaderBuilder<File>,
    keys: Option<&HashSet<String>>,
) -> Result<Vec<(String, Entry)>, Damage> {
    let groups = file.metadata().row_groups().iter().enumerate();
    let groups = groups.filter(|(_, group)| keys.is_none_or(|keys| may_hold(group, keys)));
    let groups = groups.map(|(number, _)| number).collect();
    let mut entries = Vec::new();
    for batch in file.with_row_groups(groups).build()? {
        let batch = batch?;
        let player: &StringArray = column(&batch, "player")?;
        let rows: &ListArray = column(&batch, "rows")?;
        let [positions, rating_sum]: [&UInt64Array; 2] = [column(&batch, "positions")?, column(&batch, "rating_sum")?];
        for row in (0..batch.num_rows()).filter(|&row| keys.is_none_or(|keys| keys.contains(player.value(row)))) {
            let entry = Entry {
                rows: list::<UInt32Type>(rows, row)?.values().to_vec(),
                positions: positions.value(row),
                rating_sum: rating_sum.value(row),
            };
            entries.push((player.value(row).to_string(), entry));
        }
    }
    Ok(entries)
}

/// Whether a key lies within the group's range of names.
fn may_hold(group: &RowGroupMetaData, keys: &HashSet<String>) -> bool {
    let statistics = group.columns().first().and_then(|names| names.statistics());
    let range = statistics.and_then(|names| Some(names.min_bytes_opt()?..=names.max_bytes_opt()?));
    range.is_none_or(|range| keys.iter().any(|key| range.contains(&key.as_bytes())))
}
