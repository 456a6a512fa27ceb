use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use playlike_eval::{Comparison, Results, compare};
use serde_json::json;

use super::Output;
use crate::tables::{interval, table};

#[derive(Args)]
pub struct Compare {
    /// Run folders with a finished sweep. Each is compared with the first
    #[arg(value_name = "RUN", required = true, num_args = 2..)]
    runs: Vec<PathBuf>,
}

impl Compare {
    pub fn run(self) -> Result<Output> {
        let load = |folder: &PathBuf| {
            let name = folder.display().to_string();
            ensure!(
                Results::is_at(folder),
                "{name} has no results.json; give a run folder with a finished sweep, or one of those inside a grid's"
            );
            Ok((name, Results::load(folder)?))
        };
        let rows = compare(&self.runs.iter().map(load).collect::<Result<Vec<_>>>()?)?;
        let line = |row: &Comparison| {
            let counts = [row.budget, row.players].map(|count| count.to_string());
            let differences = [interval(row.top1, 100.0, 2), interval(row.perplexity, 1.0, 3)];
            [[row.method.to_string()].as_slice(), &counts, &differences].concat()
        };
        let header = ["method", "positions", "players", "top-1, in points", "perplexity"];
        let tables = rows.chunk_by(|a, b| a.run == b.run).map(|rows| {
            let title = format!("{} minus {}, with paired 95% intervals over games", rows[0].run, rows[0].baseline);
            format!("{title}\n\n{}\n\n", table(header, rows.iter().map(line)))
        });
        Output::new(json!({ "rows": rows }), tables.collect())
    }
}
