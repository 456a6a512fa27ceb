//! The report of a grid of runs.

mod study;

use std::collections::BTreeSet;

use maud::{Markup, html};
use playlike_eval::{GridResults, GridRow, GridRun, REPORT_FILE, RankedChoice};
use serde_json::{Map, Value};

use crate::metric::{Metric, counted, fixed, grouped};
use crate::page::{Section, absent, budget_heading, first_open, page};
use crate::table::{Table, line, name, text};
use crate::{curves, methods};

type Values = Map<String, Value>;

/// `logs` are the runs' `metrics.jsonl`, in the order of the points.
pub fn grid_report(title: &str, grid: &GridResults, logs: &[String]) -> String {
    let methods = BTreeSet::from_iter(grid.rows.iter().map(|row| row.method));
    let keys = grid.keys();
    let mut sections = Vec::from_iter((!keys.is_empty()).then(|| ranking(grid)));
    sections.push(curves_of(grid, logs));
    sections.extend(keys.iter().enumerate().map(|(number, key)| study::section(grid, key, number)));
    sections.push(Section::or_absent("table", "All results", tables(grid), "No test player was scored."));
    sections.push(Section::new("runs", "Runs", runs(grid)));
    sections.extend((!methods.is_empty()).then(|| Section::new("methods", "Methods", methods::glossary(&methods))));

    let seeds = BTreeSet::from_iter(grid.points.iter().map(|point| point.seed));
    let facts = [counted(grid.points.len(), "run"), counted(keys.len(), "config key"), counted(seeds.len(), "seed")];
    page("grid report", title, &facts, grid.simulated, &sections)
}

fn ranking(grid: &GridResults) -> Section {
    let of_choice = |choice: &RankedChoice| {
        let figures = [choice.cross_entropy].into_iter().chain(choice.cross_entropy_sd).map(|each| fixed(each, 4));
        line(name(&heading_of(&choice.values)), [Vec::from_iter(figures).join(" ± "), choice.steps_shown()].map(text))
    };
    let body = html! {
        @if let Some(ranking) = &grid.ranking {
            p { (ranking.describe()) }
            @let lines = ranking.choices.iter().map(of_choice).collect();
            (Table { header: ["settings", "cross-entropy", "steps done"].map(text).into(), lines, ..Table::default() }.html())
        } @else {
            (absent("No stage validates differently under these settings, so validation cannot rank them."))
        }
        @if let Some(caution) = grid.caution() {
            p.simulated { strong { "Warning: " } (caution.replace('`', "")) "." }
        }
    };
    Section::new("ranking", "Ranking", body)
}

/// The best choices come first, since only so many runs are drawn.
fn curves_of(grid: &GridResults, logs: &[String]) -> Section {
    let mut runs = Vec::from_iter(grid.points.iter().zip(logs));
    let choices = grid.ranking.as_ref().map_or(&[][..], |ranking| &ranking.choices);
    runs.sort_by_key(|(point, _)| choices.iter().position(|choice| choice.values == point.values));
    let named = |point: &GridRun| [settings(&point.values), vec![format!("seed {}", point.seed)]].concat().join(", ");
    curves::overlaid(&Vec::from_iter(runs.into_iter().map(|(point, log)| (named(point), log.as_str()))))
}

fn shown(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

fn settings(values: &Values) -> Vec<String> {
    values.iter().map(|(key, value)| format!("{key} = {}", shown(value))).collect()
}

fn heading_of(values: &Values) -> String {
    if values.is_empty() { "the config as it is".into() } else { settings(values).join(", ") }
}

/// In the order in which they first come.
fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut distinct = Vec::new();
    for item in items {
        if !distinct.contains(&item) {
            distinct.push(item);
        }
    }
    distinct
}

fn tables(grid: &GridResults) -> Option<Markup> {
    let budgets = BTreeSet::from_iter(grid.rows.iter().map(|row| row.budget));
    let tables = budgets.into_iter().map(|budget| {
        let rows = Vec::from_iter(grid.rows.iter().filter(|row| row.budget == budget));
        (budget_heading(budget), table(&rows).html())
    });
    Some(html! {
        p { "Means over seeds, ± their standard deviation where there are two or more." }
        (first_open(tables)?)
    })
}

fn table(rows: &[&GridRow]) -> Table {
    let mut lines = Vec::new();
    for rows in rows.chunk_by(|a, b| a.values == b.values) {
        let matcher = rows[0].matcher_top1.map(|mean| spread(Metric::Top1, mean, rows[0].matcher_top1_sd));
        lines.push(vec![html! {
            (heading_of(&rows[0].values))
            @if let Some(matcher) = matcher { small { "matcher accuracy, %: " (matcher) } }
        }]);
        lines.extend(rows.iter().map(|row| {
            let top1 = spread(Metric::Top1, row.top1, row.top1_sd);
            let perplexity = spread(Metric::Perplexity, row.perplexity, row.perplexity_sd);
            line(methods::label(row.method), [top1, perplexity, grouped(row.players), grouped(row.seeds)].map(text))
        }));
    }
    Table {
        header: ["method", "top-1, %", "perplexity", "players", "seeds"].map(text).into(),
        lines,
        ..Table::default()
    }
}

fn spread(metric: Metric, mean: f64, deviation: Option<f64>) -> String {
    let figures = [mean].into_iter().chain(deviation).map(|value| fixed(metric.shown(value), metric.digits()));
    Vec::from_iter(figures).join(" ± ")
}

fn runs(grid: &GridResults) -> Markup {
    let lines = distinct(grid.points.iter().map(|point| &point.values)).into_iter().map(|values| {
        let links = html! { div.links {
            @for point in grid.points.iter().filter(|point| point.values == *values) {
                a href=(link_to_report(&point.folder)) title=(point.folder) { "seed " (point.seed) }
            }
        } };
        line(name(&heading_of(values)), [links])
    });
    Table { header: ["settings", "reports"].map(text).into(), lines: lines.collect(), ..Table::default() }.html()
}

/// Always a relative path, whatever the folder is called.
fn link_to_report(folder: &str) -> String {
    let encoded = |byte: u8| match char::from(byte) {
        letter if letter.is_ascii_alphanumeric() || "-._~".contains(letter) => letter.to_string(),
        letter if std::path::is_separator(letter) => "/".into(),
        _ => format!("%{byte:02X}"),
    };
    format!("./{}/{REPORT_FILE}", String::from_iter(folder.bytes().map(encoded)))
}
