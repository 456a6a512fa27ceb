//! From decisions and forecasts to tables.

use std::sync::Arc;

use arrow_array::builder::{ListBuilder, StringBuilder};
use arrow_array::types::Float64Type;
use arrow_array::{ArrayRef, Float64Array, Int8Array, Int32Array, ListArray, RecordBatch, StringArray, UInt64Array};
use playlike_chess::shakmaty::fen::Fen;
use playlike_chess::shakmaty::uci::UciMove;
use playlike_chess::shakmaty::{EnPassantMode, Move, Position};
use playlike_chess::{Attributed, Clock, Decision, Forecast, Situation};

pub(crate) type Column = (&'static str, ArrayRef);

/// Every column may have nulls, so that all batches have one schema.
pub(crate) fn table_of(columns: impl IntoIterator<Item = Column>) -> RecordBatch {
    RecordBatch::try_from_iter_with_nullable(columns.into_iter().map(|(name, values)| (name, values, true)))
        .expect("the columns are equally long")
}

pub fn position_table(positions: &Attributed) -> RecordBatch {
    table_of(position_columns(positions))
}

pub fn forecast_table(situations: &[Situation], forecasts: &[Forecast]) -> RecordBatch {
    let fens = ("fen", texts(situations, |situation| Some(fen(situation))));
    table_of([fens].into_iter().chain(forecast_columns(&Vec::from_iter(situations.iter().zip(forecasts)))))
}

/// Integers are signed, so that a difference of two ratings is what it seems.
pub(crate) fn position_columns(Attributed { players, decisions }: &Attributed) -> Vec<Column> {
    let whole = |value: fn(&Decision) -> u16| -> ArrayRef {
        Arc::new(Int32Array::from_iter_values(decisions.iter().map(|each| value(each).into())))
    };
    let seconds = |clock: fn(&Decision) -> Option<Clock>| numbers(decisions, |each| clock(each).map(Clock::seconds));
    let earlier_clocks = decisions.iter().map(|Decision { situation: Situation { past, .. }, .. }| {
        let clocks =
            Vec::from_iter((1..=past.moves().len()).rev().map(|ago| past.clock_before(ago).map(Clock::seconds)));
        clocks.iter().any(Option::is_some).then_some(clocks)
    });
    vec![
        ("game", texts(decisions, |each| Some(each.game.to_string()))),
        ("game_id", Arc::new(UInt64Array::from_iter_values(decisions.iter().map(|each| each.game.0)))),
        ("ply", whole(|each| each.ply)),
        ("player", Arc::new(StringArray::from_iter_values(players))),
        ("fen", texts(decisions, |each| Some(fen(&each.situation)))),
        ("history", lists_of_texts(decisions.iter().map(|each| each.situation.past.moves().iter().copied().map(uci)))),
        (
            "legal_moves",
            lists_of_texts(decisions.iter().map(|each| each.situation.position.legal_moves().into_iter().map(uci))),
        ),
        ("rating", whole(|each| each.situation.rating.0)),
        ("opponent_rating", whole(|each| each.situation.opponent_rating.0)),
        ("clock", seconds(|each| each.situation.clock)),
        ("opponent_clock", seconds(|each| each.situation.opponent_clock)),
        ("clock_history", Arc::new(ListArray::from_iter_primitive::<Float64Type, _, _>(earlier_clocks))),
        ("base_seconds", seconds(|each| Some(each.situation.conditions.time_control?.base))),
        ("increment_seconds", seconds(|each| Some(each.situation.conditions.time_control?.increment))),
        ("site", texts(decisions, |each| each.situation.conditions.site.map(|site| site.to_string()))),
        ("speed", texts(decisions, |each| each.situation.conditions.speed.map(|speed| speed.to_string()))),
        ("played", texts(decisions, |each| Some(uci(each.played)))),
        ("think_seconds", seconds(|each| each.think_time)),
        ("outcome", Arc::new(Int8Array::from_iter(decisions.iter().map(|each| each.outcome)))),
    ]
}

pub(crate) fn forecast_columns(rows: &[(&Situation, &Forecast)]) -> Vec<Column> {
    let forecasts = || rows.iter().map(|(_, forecast)| &forecast.moves);
    let probabilities = forecasts().map(|moves| Some(moves.iter().map(|each| Some(each.probability))));
    let of_mover = |(situation, forecast): &(&Situation, &Forecast)| {
        Some(situation.position.turn().fold_wb(forecast.white_score, 1.0 - forecast.white_score))
            .filter(|score| !score.is_nan())
    };
    vec![
        ("moves", lists_of_texts(forecasts().map(|moves| moves.iter().map(|each| &each.uci)))),
        ("san", lists_of_texts(forecasts().map(|moves| moves.iter().map(|each| &each.san)))),
        ("probabilities", Arc::new(ListArray::from_iter_primitive::<Float64Type, _, _>(probabilities))),
        ("value", numbers(rows, of_mover)),
        ("win", numbers(rows, |(_, forecast)| Some(forecast.wdl?.win))),
        ("draw", numbers(rows, |(_, forecast)| Some(forecast.wdl?.draw))),
        ("loss", numbers(rows, |(_, forecast)| Some(forecast.wdl?.loss))),
        ("typical_think_seconds", numbers(rows, |(_, forecast)| forecast.think_seconds)),
    ]
}

pub(crate) fn fen(situation: &Situation) -> String {
    Fen::from_position(&situation.position, EnPassantMode::Legal).to_string()
}

fn uci(legal: Move) -> String {
    UciMove::from_standard(legal).to_string()
}

fn numbers<T>(rows: &[T], value: impl Fn(&T) -> Option<f64>) -> ArrayRef {
    Arc::new(Float64Array::from_iter(rows.iter().map(value)))
}

fn texts<T>(rows: &[T], value: impl Fn(&T) -> Option<String>) -> ArrayRef {
    Arc::new(StringArray::from_iter(rows.iter().map(value)))
}

fn lists_of_texts(rows: impl Iterator<Item = impl Iterator<Item = impl AsRef<str>>>) -> ArrayRef {
    let mut lists = ListBuilder::new(StringBuilder::new());
    rows.for_each(|texts| lists.append_value(texts.map(Some)));
    Arc::new(lists.finish())
}
