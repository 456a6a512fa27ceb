//! Games to Arrow columns and back.

use std::mem;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, UInt16Type};
use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, ListArray, PrimitiveArray, RecordBatch, StringArray, UInt16Array, UInt32Array,
    UInt64Array,
};
use playlike_chess::{Clock, GameId, MoveIndex, Rating, TimeControl};
use shakmaty::{ByColor, Chess, Move, Outcome, Position};

use super::Damage;
use crate::game::move_indices;
use crate::{Game, PlayedAt};

pub fn write(games: &[Game]) -> RecordBatch {
    let strings =
        |value: fn(&Game) -> Option<String>| -> ArrayRef { Arc::new(games.iter().map(value).collect::<StringArray>()) };
    let milliseconds = |part: fn(TimeControl) -> Clock| -> ArrayRef {
        Arc::new(UInt32Array::from_iter(games.iter().map(|game| game.time_control.map(|control| part(control).0))))
    };
    let moves = games.iter().map(|game| Some(move_indices(&game.moves).map(Some)));
    let clocks = games.iter().map(|game| (!game.clocks.is_empty()).then(|| changes(&game.clocks)));
    let columns: [(&str, ArrayRef, bool); 14] = [
        ("id", Arc::new(UInt64Array::from_iter_values(games.iter().map(|game| game.id.0))), false),
        ("white", strings(|game| Some(game.players.white.clone())), false),
        ("black", strings(|game| Some(game.players.black.clone())), false),
        ("white_rating", Arc::new(UInt16Array::from_iter_values(games.iter().map(|game| game.ratings.white.0))), false),
        ("black_rating", Arc::new(UInt16Array::from_iter_values(games.iter().map(|game| game.ratings.black.0))), false),
        ("date", Arc::new(UInt32Array::from_iter_values(games.iter().map(|game| game.played_at.date))), false),
        ("time", Arc::new(UInt32Array::from_iter_values(games.iter().map(|game| game.played_at.time))), false),
        ("site", strings(|game| Some(game.site.to_string())), false),
        ("speed", strings(|game| game.speed.map(|speed| speed.to_string())), true),
        ("result", strings(|game| game.result.map(|result| result.to_string())), true),
        ("moves", Arc::new(ListArray::from_iter_primitive::<UInt16Type, _, _>(moves)), false),
        ("clock_changes", Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(clocks)), true),
        ("base_ms", milliseconds(|control| control.base), true),
        ("increment_ms", milliseconds(|control| control.increment), true),
    ];
    RecordBatch::try_from_iter_with_nullable(columns).expect("every column has a row for each game")
}

pub fn read(batch: &RecordBatch, rows: impl Iterator<Item = usize>) -> Result<Vec<Game>, Damage> {
    let mut games = Vec::new();
    let id: &UInt64Array = column(batch, "id")?;
    let [white, black]: [&StringArray; 2] = [column(batch, "white")?, column(batch, "black")?];
    let ratings: [&UInt16Array; 2] = [column(batch, "white_rating")?, column(batch, "black_rating")?];
    let [date, time]: [&UInt32Array; 2] = [column(batch, "date")?, column(batch, "time")?];
    let site: &StringArray = column(batch, "site")?;
    let [speed, result]: [&StringArray; 2] = [column(batch, "speed")?, column(batch, "result")?];
    let [moves, clocks]: [&ListArray; 2] = [column(batch, "moves")?, column(batch, "clock_changes")?];
    // Version 1 has no time controls.
    let controls: Option<[&UInt32Array; 2]> = match batch.column_by_name("base_ms") {
        Some(_) => Some([column(batch, "base_ms")?, column(batch, "increment_ms")?]),
        None => None,
    };
    for row in rows {
        if row >= batch.num_rows() {
            return Err("it is shorter than its index says".into());
        }
        let result = result.is_valid(row).then(|| result.value(row).parse::<Outcome>()).transpose()?;
        games.push(Game {
            id: GameId(id.value(row)),
            players: ByColor { white: white.value(row).into(), black: black.value(row).into() },
            ratings: ByColor { white: Rating(ratings[0].value(row)), black: Rating(ratings[1].value(row)) },
            played_at: PlayedAt { date: date.value(row), time: time.value(row) },
            site: site.value(row).parse()?,
            speed: speed.is_valid(row).then(|| speed.value(row).parse()).transpose()?,
            time_control: controls.filter(|[base, _]| base.is_valid(row)).map(|[base, increment]| TimeControl {
                base: Clock(base.value(row)),
                increment: Clock(increment.value(row)),
            }),
            result: result.and_then(Outcome::known),
            moves: replay(list::<UInt16Type>(moves, row)?.values())?,
            clocks: add_up(list::<Int32Type>(clocks, row)?.iter()),
            link: None,
        });
    }
    Ok(games)
}

/// Each clock minus the same side's last. These are small and alike, and take half the room of the clocks.
fn changes(clocks: &[Option<Clock>]) -> impl Iterator<Item = Option<i32>> {
    let mut last = [0; 2];
    let change = move |(ply, clock): (usize, &Option<Clock>)| {
        clock.map(|Clock(left)| left.wrapping_sub(mem::replace(&mut last[ply % 2], left)).cast_signed())
    };
    clocks.iter().enumerate().map(change)
}

/// The inverse of [`changes`].
fn add_up(changes: impl Iterator<Item = Option<i32>>) -> Vec<Option<Clock>> {
    let mut last = [0_u32; 2];
    let clock = |(ply, change): (usize, Option<i32>)| {
        last[ply % 2] = last[ply % 2].wrapping_add_signed(change?);
        Some(Clock(last[ply % 2]))
    };
    changes.enumerate().map(clock).collect()
}

pub fn column<'a, T: 'static>(batch: &'a RecordBatch, name: &str) -> Result<&'a T, Damage> {
    let found = batch.column_by_name(name).and_then(|column| column.as_any().downcast_ref());
    found.ok_or_else(|| format!("column `{name}` is missing or has another type").into())
}

pub fn list<T: ArrowPrimitiveType>(lists: &ListArray, row: usize) -> Result<PrimitiveArray<T>, Damage> {
    Ok(lists.value(row).as_primitive_opt().ok_or("a list has items of another type")?.clone())
}

/// Checks every move, so that the rest of playlike can play them unchecked.
fn replay(indices: &[u16]) -> Result<Vec<Move>, Damage> {
    let mut position = Chess::default();
    let mut moves = Vec::with_capacity(indices.len());
    for &index in indices {
        let played =
            MoveIndex::new(index).and_then(|index| index.decode(&position)).ok_or("a game has an illegal move")?;
        position.play_unchecked(played);
        moves.push(played);
    }
    Ok(moves)
}
