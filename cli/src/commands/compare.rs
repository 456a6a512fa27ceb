use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use playlike_core::output::write_output;
use playlike_eval::{ComparedRuns, Comparison, SettingValues};
use playlike_train::comparison::compare_runs;
use playlike_train::outputs::FileKind;

use super::Output;
use crate::outputs::ForceOption;
use crate::tables::{interval, table};

const DEFAULT_PAGE: &str = "compare.html";
/// The page and the JSON have the rest.
const WIDEST_VALUE: usize = 40;

#[derive(Args)]
pub struct Compare {
    /// Run folders. Each is compared with the first
    #[arg(value_name = "RUN", required = true, num_args = 2..)]
    runs: Vec<PathBuf>,
    /// The page with their settings, curves and differences [default: compare.html]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    force: ForceOption,
}

impl Compare {
    pub fn run(self) -> Result<Output> {
        let path = self.out.clone().unwrap_or(DEFAULT_PAGE.into());
        let page = match self.force.check(&path, FileKind::Page, []) {
            Ok(()) => Some(path),
            // Nobody asked for the page, and the tables are of use without it.
            Err(problem) if self.out.is_none() => {
                tracing::warn!("no page is written: {problem}");
                None
            }
            Err(problem) => return Err(problem),
        };
        let (compared, logs) = compare_runs(&self.runs)?;
        let mut text = settings(&compared) + &differences(&compared.rows);
        if let Some(page) = &page {
            write_output(page, playlike_report::comparison_report(&compared, &logs).as_bytes())?;
            text += &format!("The training curves are in {}", page.display());
        }
        Output::new(ComparedRuns { report: page, ..compared }, text)
    }
}

fn settings(ComparedRuns { runs, settings, .. }: &ComparedRuns) -> String {
    if settings.is_empty() {
        return "No setting differs\n\n".into();
    }
    let cut = |value: &String| {
        if value.chars().count() > WIDEST_VALUE { format!("{value:.WIDEST_VALUE$}…") } else { value.clone() }
    };
    let line =
        |setting: &SettingValues| [setting.key.clone()].into_iter().chain(setting.shown().iter().map(cut)).collect();
    let header = ["key"].into_iter().chain(runs.iter().map(String::as_str));
    format!("Settings that differ\n\n{}\n\n", table(header, settings.iter().map(line)))
}

fn differences(rows: &[Comparison]) -> String {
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
    tables.collect()
}
