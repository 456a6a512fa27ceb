//! A user's table, whose columns may have any type that pandas, Polars or DuckDB would give them.

use std::fmt::Display;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type, UInt64Type};
use arrow_array::{Array, ArrayRef, Float64Array, ListArray, RecordBatch, StringArray};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::DataType;
use playlike_chess::GameId;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::TableError;

pub struct Table {
    /// What errors call it.
    pub name: String,
    pub batches: Vec<RecordBatch>,
}

/// Some consecutive rows of a table.
pub struct Rows<'a> {
    table: &'a str,
    batch: RecordBatch,
    first: usize,
}

impl Table {
    pub fn rows(&self) -> usize {
        self.batches.iter().map(RecordBatch::num_rows).sum()
    }

    pub fn has(&self, column: &str) -> bool {
        self.batches.first().is_some_and(|batch| batch.column_by_name(column).is_some())
    }

    /// Whether its rows say which position of which game they are of.
    pub fn has_keys(&self) -> bool {
        self.has("ply") && (self.has("game") || self.has("game_id"))
    }

    /// Of at most `size` rows each. Nothing is copied.
    pub fn chunks(&self, size: usize) -> impl Iterator<Item = Rows<'_>> {
        let slices = self.batches.iter().flat_map(move |batch| {
            (0..batch.num_rows()).step_by(size).map(move |start| batch.slice(start, size.min(batch.num_rows() - start)))
        });
        slices.scan(0, |next, batch| {
            let first = std::mem::replace(next, *next + batch.num_rows());
            Some(Rows { table: &self.name, batch, first })
        })
    }

    pub fn error(&self, problem: impl Into<String>) -> TableError {
        TableError::Table { table: self.name.clone(), problem: problem.into() }
    }
}

impl Rows<'_> {
    pub fn count(&self) -> usize {
        self.batch.num_rows()
    }

    /// Its place in the table.
    pub fn first(&self) -> usize {
        self.first
    }

    /// Fails with the first row that does.
    pub(crate) fn map<T: Send>(
        &self,
        read: impl Fn(usize) -> Result<T, String> + Sync + Send,
    ) -> Result<Vec<T>, TableError> {
        let read = Vec::from_par_iter((0..self.count()).into_par_iter().map(read)).into_iter().enumerate();
        let at = |row, problem| TableError::Row { table: self.table.into(), row: self.first + row, problem };
        read.map(|(row, value)| value.map_err(|problem| at(row, problem))).collect()
    }

    fn error(&self, problem: String) -> TableError {
        TableError::Table { table: self.table.into(), problem }
    }

    pub(crate) fn require(&self, column: &str, meaning: &str) -> Result<(), TableError> {
        let missing = || self.error(format!("there is no column `{column}`; add it, with {meaning}"));
        self.batch.column_by_name(column).map(drop).ok_or_else(missing)
    }

    fn cast(&self, column: &str, to: DataType, meaning: &str) -> Result<Option<ArrayRef>, TableError> {
        let cast = |values: &ArrayRef| {
            let kind = values.data_type();
            let wrong = |why: &dyn Display| {
                self.error(format!("`{column}` must hold {meaning}, and has the type {kind} ({why})"))
            };
            // Arrow would take milliseconds for a number, and false for 0.
            match item_of(kind) {
                item if item.is_temporal() => Err(wrong(&"give times as seconds")),
                DataType::Boolean => Err(wrong(&"true and false could mean anything")),
                _ => cast_with_options(values, &to, &CastOptions { safe: false, ..CastOptions::default() })
                    .map_err(|cause| wrong(&cause)),
            }
        };
        self.batch.column_by_name(column).map(cast).transpose()
    }

    pub(crate) fn numbers(&self, column: &str) -> Result<Numbers, TableError> {
        Ok(Numbers(self.cast(column, DataType::Float64, "numbers")?.map(|values| values.as_primitive().clone())))
    }

    pub(crate) fn texts(&self, column: &str) -> Result<Texts, TableError> {
        Ok(Texts(self.cast(column, DataType::Utf8, "text")?.map(|values| values.as_string().clone())))
    }

    /// A single value counts as a list of one.
    fn lists(&self, column: &str, of: DataType, meaning: &str) -> Result<Lists, TableError> {
        let lists = self.cast(column, DataType::new_list(of, true), meaning)?;
        // The cast makes a list even of a null.
        let with_nulls = |(lists, given): (ArrayRef, &ArrayRef)| {
            let (field, offsets, items, _) = lists.as_list().clone().into_parts();
            ListArray::new(field, offsets, items, given.logical_nulls())
        };
        Ok(Lists(lists.zip(self.batch.column_by_name(column)).map(with_nulls)))
    }

    pub(crate) fn lists_of_numbers(&self, column: &str) -> Result<Lists, TableError> {
        self.lists(column, DataType::Float64, "a list of numbers in each row")
    }

    pub(crate) fn lists_of_moves(&self, column: &str) -> Result<Lists, TableError> {
        self.lists(column, DataType::Utf8, "a list of moves in each row")
    }

    /// From `game`, or else `game_id`. A user's own names for games are hashed.
    pub fn games(&self) -> Result<Option<Vec<GameId>>, TableError> {
        let found = ["game", "game_id"].into_iter().find_map(|name| Some((name, self.batch.column_by_name(name)?)));
        let Some((name, values)) = found else { return Ok(None) };
        if values.data_type().is_floating() {
            return Err(
                self.error(format!("`{name}` holds floats, which cannot hold a game's id; use the text in `game`"))
            );
        }
        let texts = self.texts(name)?;
        let id = |row| {
            let text = texts.at(row).ok_or_else(|| format!("`{name}` is missing"))?;
            Ok(GameId(match values.data_type() {
                DataType::UInt64 => values.as_primitive::<UInt64Type>().value(row),
                // As PyTorch holds one.
                DataType::Int64 => values.as_primitive::<Int64Type>().value(row).cast_unsigned(),
                _ => u64::from_str_radix(
                    text,
                    if name == "game" && text.len() == 16 && !values.data_type().is_numeric() { 16 } else { 10 },
                )
                .unwrap_or_else(|_| xxh3_64(text.as_bytes())),
            }))
        };
        self.map(id).map(Some)
    }
}

fn item_of(kind: &DataType) -> &DataType {
    match kind {
        DataType::List(item) | DataType::LargeList(item) | DataType::FixedSizeList(item, _) => item.data_type(),
        DataType::Dictionary(_, item) => item,
        single => single,
    }
}

/// A column, if the table has it. pandas writes a missing number as NaN.
pub(crate) struct Numbers(Option<Float64Array>);

impl Numbers {
    pub fn at(&self, row: usize) -> Option<f64> {
        self.0
            .as_ref()
            .filter(|values| values.is_valid(row))
            .map(|values| values.value(row))
            .filter(|value| !value.is_nan())
    }

    /// `name` is the column's.
    pub fn within(&self, row: usize, name: &str, [least, most]: [f64; 2]) -> Result<Option<f64>, String> {
        match self.at(row) {
            Some(value) if !(least..=most).contains(&value) => {
                Err(format!("`{name}` is {value}; give a number from {least} to {most}"))
            }
            value => Ok(value),
        }
    }

    pub fn ply(&self, row: usize) -> Result<Option<u16>, String> {
        Ok(self.within(row, "ply", [0.0, u16::MAX.into()])?.map(|ply| ply as u16))
    }
}

pub(crate) struct Texts(Option<StringArray>);

impl Texts {
    pub fn at(&self, row: usize) -> Option<&str> {
        self.0
            .as_ref()
            .filter(|values| values.is_valid(row))
            .map(|values| values.value(row).trim())
            .filter(|text| !text.is_empty())
    }
}

pub(crate) struct Lists(Option<ListArray>);

impl Lists {
    /// The items of all rows, and which of them are this row's.
    fn items(&self, row: usize) -> Option<(&ArrayRef, std::ops::Range<usize>)> {
        let lists = self.0.as_ref().filter(|lists| lists.is_valid(row))?;
        Some((lists.values(), lists.value_offsets()[row] as usize..lists.value_offsets()[row + 1] as usize))
    }

    pub fn is_given(&self, row: usize) -> bool {
        self.items(row).is_some()
    }

    /// A missing item is NaN.
    pub fn numbers(&self, row: usize) -> Vec<f64> {
        let Some((items, range)) = self.items(row) else { return Vec::new() };
        let items = items.as_primitive::<Float64Type>();
        range.map(|place| if items.is_valid(place) { items.value(place) } else { f64::NAN }).collect()
    }

    /// One text may hold several moves, with spaces between.
    pub fn moves(&self, row: usize) -> Vec<&str> {
        let Some((items, range)) = self.items(row) else { return Vec::new() };
        let items = items.as_string::<i32>();
        range.filter(|&place| items.is_valid(place)).flat_map(|place| items.value(place).split_whitespace()).collect()
    }
}
