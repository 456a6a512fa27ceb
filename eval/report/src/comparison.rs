//! The page of `compare`.

use maud::{Markup, html};
use playlike_eval::{ComparedRuns, Comparison, SettingValues};

use crate::metric::{Metric, counted, grouped};
use crate::page::{Section, page};
use crate::run::INTERVALS;
use crate::table::{Table, difference_cell, line, name, text};
use crate::{curves, methods};

/// `logs` are the runs' `metrics.jsonl`, in their order.
pub fn comparison_report(compared: &ComparedRuns, logs: &[String]) -> String {
    let curves = Vec::from_iter(compared.runs.iter().cloned().zip(logs.iter().map(String::as_str)));
    let sections = [
        Section::or_absent("settings", "Settings that differ", settings(compared), "No setting differs."),
        curves::overlaid(&curves),
        Section::or_absent(
            "test",
            "Test players",
            differences(&compared.rows),
            "Fewer than two of the runs have a finished sweep.",
        ),
    ];
    let facts = [counted(compared.runs.len(), "run"), counted(compared.settings.len(), "differing setting")];
    page("comparison", "Runs side by side", &facts, compared.simulated, &sections)
}

fn settings(compared: &ComparedRuns) -> Option<Markup> {
    let of_key = |setting: &SettingValues| line(text(&setting.key), setting.shown().iter().map(|value| name(value)));
    let header = line(text("key"), compared.runs.iter().map(|run| name(run)));
    let table = Table { header, lines: compared.settings.iter().map(of_key).collect(), ..Table::default() };
    (!table.lines.is_empty()).then(|| table.html())
}

fn differences(rows: &[Comparison]) -> Option<Markup> {
    let of_row = |row: &Comparison| {
        let counts = [row.budget, row.players].map(|count| text(grouped(count)));
        let difference = playlike_eval::Difference { top1: row.top1, perplexity: row.perplexity };
        line(
            methods::label(row.method),
            [counts, Metric::BOTH.map(|metric| difference_cell(Some(&difference), metric))].concat(),
        )
    };
    let of_run = |rows: &[Comparison]| Table {
        caption: Some(format!("{} minus {}", rows[0].run, rows[0].baseline)),
        header: ["method", "positions", "players", "top-1, in points", "perplexity"].map(text).into(),
        lines: rows.iter().map(of_row).collect(),
        footer: None,
    };
    (!rows.is_empty()).then(|| {
        html! {
            p { "These figures are for reporting. A setting that is chosen by them looks better than it is." }
            @for rows in rows.chunk_by(|a, b| a.run == b.run) { (of_run(rows).html()) }
            p.note { (INTERVALS) }
        }
    })
}
