//! From a table of positions to predictions: by a model, or by way of someone else's runtime.

use playlike_chess::shakmaty::Color;
use playlike_chess::{Forecast, MoveIndex, Rating, Situation};
use playlike_core::progress::{Progress, Unit};
use playlike_model::Frozen;
use playlike_tables::{Rows, Table, forecast_table, predictions_of_logits, situation_arrays};
use playlike_train::{TrainError, export};

use super::{Failure, NamedArray, RecordBatch, Watch, positions_table};
use crate::model::Extras;
use crate::{Model, Player};

const ROWS_AT_ONCE: usize = 1024;

/// The vocabulary, from White's side of the board.
pub fn moves() -> Vec<String> {
    MoveIndex::all().map(|index| index.uci(Color::White).to_string()).collect()
}

fn usual_rating(player: Option<&Player>) -> Rating {
    player.map_or(Rating::TYPICAL, |Player(player)| player.about.rating)
}

/// Reads the rows in parts, and gives what `make` makes of each.
fn map_parts<T>(
    label: &str,
    table: &Table,
    usual: Rating,
    watch: &Watch,
    mut make: impl FnMut(&Rows, Vec<Situation>) -> Result<T, Failure>,
) -> Result<Vec<T>, Failure> {
    let task = watch.start(label, Unit::Items("positions"), 0, Some(table.rows() as u64));
    let of_part = |rows: Rows| make(&rows, rows.situations(usual)?).inspect(|_| task.advance(rows.count() as u64));
    table.chunks(ROWS_AT_ONCE).map(of_part).collect()
}

fn forecast_parts(
    table: &Table,
    player: Option<&Player>,
    watch: &Watch,
    forecast: impl Fn(&Rows, &[Situation]) -> Result<Vec<Forecast>, Failure>,
) -> Result<Vec<RecordBatch>, Failure> {
    let parts = map_parts("predicting", table, usual_rating(player), watch, |rows, situations| {
        Ok(forecast_table(&situations, &forecast(rows, &situations)?))
    })?;
    // So that even no rows have their columns.
    Ok(if parts.is_empty() { vec![forecast_table(&[], &[])] } else { parts })
}

pub fn predict(
    model: &Model,
    positions: Vec<RecordBatch>,
    player: Option<&Player>,
    engine: bool,
    think_times: bool,
    watch: &Watch,
) -> Result<Vec<RecordBatch>, Failure> {
    let table = positions_table(positions);
    // So that a fault in the last row does not show an hour in.
    if table.rows() > ROWS_AT_ONCE {
        map_parts("checking", &table, usual_rating(player), watch, |_, _| Ok(()))?;
    }
    player.inspect(|player| warn_if_fitted_to(&table, player));
    forecast_parts(&table, player, watch, |_, situations| {
        Ok(model.forecast(situations, player, Extras { engine, think_times })?)
    })
}

fn warn_if_fitted_to(table: &Table, Player(player): &Player) {
    let fitted_to = std::collections::HashSet::<_>::from_iter(&player.about.games);
    let games = table.chunks(ROWS_AT_ONCE).filter_map(|rows| rows.games().ok()?).flatten();
    if let seen @ 1.. = games.filter(|game| fitted_to.contains(game)).count() {
        tracing::warn!(
            "{seen} of these {} positions are from games that the player was fitted to, so a score of them would \
             flatter it; use `adapt(hold_out=N)` with `positions(last=N)`",
            table.rows()
        );
    }
}

/// The column `logits` as predictions, which the player's memory then corrects.
pub fn decode(
    positions: Vec<RecordBatch>,
    player: Option<&Player>,
    watch: &Watch,
) -> Result<Vec<RecordBatch>, Failure> {
    if player.is_some_and(|Player(player)| player.about.engine.is_some()) {
        tracing::warn!("`decode` predicts without the engine that this player was fitted with");
    }
    let memory = player.and_then(|Player(player)| player.memory.as_ref());
    forecast_parts(&positions_table(positions), player, watch, |rows, situations| {
        let plain = predictions_of_logits(rows, situations)?;
        let predictions = memory.iter().fold(plain, |plain, memory| memory.correct(&Vec::from_iter(situations), plain));
        Ok(predictions.iter().zip(situations).map(|(each, situation)| each.spelt_out_with(None, situation)).collect())
    })
}

fn all_situations(positions: Vec<RecordBatch>, usual: Rating, watch: &Watch) -> Result<Vec<Situation>, Failure> {
    let parts = map_parts("reading", &positions_table(positions), usual, watch, |_, situations| Ok(situations))?;
    Ok(parts.into_iter().flatten().collect())
}

/// As the batches of a dataset have them.
pub fn encode(positions: Vec<RecordBatch>, watch: &Watch) -> Result<Vec<NamedArray>, Failure> {
    let situations = all_situations(positions, Rating::TYPICAL, watch)?;
    let situations = Vec::from_iter(&situations);
    export::require_memory_for(situations.len(), &situation_arrays(&situations[..situations.len().min(1)]))?;
    Ok(situation_arrays(&situations))
}

/// The inputs of the model's ONNX export, and no others, since a runtime refuses those.
pub fn encode_for(
    model: &Model,
    positions: Vec<RecordBatch>,
    player: Option<&Player>,
    watch: &Watch,
) -> Result<Vec<NamedArray>, Failure> {
    let version = model.version_for(player)?;
    let pretrained = || TrainError::Pretrained(model.name_or_path.clone());
    let network = Frozen::behind(version.adaptable()?).ok_or_else(pretrained)?.model();
    let as_player = |Player(player): &Player| network.clone().at_every_rating(&player.embedding, player.about.usual);
    let situations = all_situations(positions, usual_rating(player), watch)?;
    let mut inputs = export::encode(player.map(as_player).as_ref().unwrap_or(network), &situations)?;
    inputs.retain(|input| input.name != "moves" || !network.architecture().reads_only_the_board());
    Ok(inputs)
}
