//! Anyone's predictions, under the protocol of `eval`.

use std::path::Path;

use playlike_core::output::write_output;
use playlike_core::progress::{Progress, Unit};
use playlike_tables::{External, Table};
use playlike_train::evaluate::{Contestant, Evaluation};
use playlike_train::outputs::FileKind;
use serde_json::{Value, json};

use super::{Failure, RecordBatch, Watch, positions_table};

const ROWS_AT_ONCE: usize = 4096;
const NAMES: [&str; 2] = ["predictions", "baseline"];

pub fn score(
    positions: Vec<RecordBatch>,
    predictions: Vec<RecordBatch>,
    baseline: Option<Vec<RecordBatch>>,
    report: Option<&Path>,
    force: bool,
    watch: &Watch,
) -> Result<Value, Failure> {
    report.iter().try_for_each(|path| FileKind::Page.require_room_at(path, force))?;
    let positions = positions_table(positions);
    if positions.rows() == 0 {
        return Err(positions.error("it has no rows, so there is nothing to score").into());
    }
    if !positions.has("game") && !positions.has("game_id") {
        tracing::warn!(
            "the positions have no column `game`, so each counts as a game, and the intervals are too narrow"
        );
    }
    let open = |name: &str, batches| External::for_positions(&Table { name: name.into(), batches }, &positions);
    let (own, baseline) = (open(NAMES[0], predictions)?, baseline.map(|batches| open(NAMES[1], batches)).transpose()?);

    let mut evaluation = Evaluation::new(Contestant::External(&own), baseline.as_ref().map(Contestant::External));
    let task = watch.start("scoring", Unit::Items("positions"), 0, Some(positions.rows() as u64));
    for rows in positions.chunks(ROWS_AT_ONCE) {
        evaluation.add(&rows.decisions()?)?;
        task.advance(rows.count() as u64);
    }
    let found = evaluation.finish()?;
    report
        .iter()
        .try_for_each(|path| write_output(path, playlike_report::evaluation_report(NAMES, &found).as_bytes()))?;
    Ok(json!(found))
}
