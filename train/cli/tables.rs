//! A sweep's results as tables for the terminal. They are Markdown too.

use std::collections::BTreeSet;

use comfy_table::{CellAlignment, Table, presets::ASCII_MARKDOWN};
use playlike_eval::{BASELINES, Category, Group, Interval, Method, Row};
use playlike_train::Results;

/// The first column is set left, and the others right.
pub fn table(header: impl IntoIterator<Item = impl ToString>, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(ASCII_MARKDOWN).set_header(header.into_iter().map(|name| name.to_string())).add_rows(rows);
    table.column_iter_mut().skip(1).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table.to_string()
}

pub fn results(results: &Results) -> String {
    let rows = &results.rows;
    let smallest = rows.first().map_or(0, |row| row.budget);
    let at_smallest: Vec<&Row> = rows.iter().filter(|row| row.budget == smallest).collect();
    let who = if results.simulated { "Simulated players, not people" } else { "Unseen players" };
    format!(
        "{who}: top-1 accuracy and perplexity, by positions adapted on\n\n{}\n\n\
         By level, at {smallest} positions\n\n{}\n\n\
         Differences, with paired 95% intervals over games\n\n{}\n",
        by_budget(rows),
        by_category(&at_smallest),
        differences(rows)
    )
}

fn cell(group: Option<&Group>) -> String {
    group.map_or("-".into(), |group| format!("{:.2}% {:6.3}", 100.0 * group.metrics.top1, group.metrics.perplexity))
}

/// A column for each of `columns`, and a last line with the most players that any method has there.
fn methods_by<'a, C: ToString>(
    methods: impl IntoIterator<Item = Method>,
    columns: &[C],
    group: impl Fn(Method, &C) -> Option<&'a Group>,
) -> String {
    let methods = BTreeSet::from_iter(methods);
    let line =
        |label: String, cell: &dyn Fn(&C) -> String| [label].into_iter().chain(columns.iter().map(cell)).collect();
    let players =
        |column: &C| methods.iter().filter_map(|&method| group(method, column)).map(|group| group.players).max();
    let lines = methods.iter().map(|&method| line(method.to_string(), &|column| cell(group(method, column))));
    let last = line("players".into(), &|column| players(column).unwrap_or(0).to_string());
    table(line("method".into(), &C::to_string), lines.chain([last]))
}

fn by_budget(rows: &[Row]) -> String {
    let budgets = Vec::from_iter(BTreeSet::from_iter(rows.iter().map(|row| row.budget)));
    methods_by(rows.iter().map(|row| row.method), &budgets, |method, &budget| {
        rows.iter().find(|row| row.method == method && row.budget == budget).map(|row| &row.overall)
    })
}

fn by_category(rows: &[&Row]) -> String {
    methods_by(rows.iter().map(|row| row.method), &Category::ALL, |method, category| {
        rows.iter().find(|row| row.method == method)?.categories.get(category)
    })
}

/// Of the paper's full method, or of the last one that was run. `results.csv` has them all.
fn differences(rows: &[Row]) -> String {
    let shown = rows.iter().map(|row| row.method).filter(|&method| method <= Method::Prototype).max();
    let interval = |Interval { estimate, low, high }, scale: f64, digits: usize| {
        format!("{:+.digits$} [{:+.digits$}, {:+.digits$}]", scale * estimate, scale * low, scale * high)
    };
    let mut lines = Vec::new();
    for baseline in BASELINES {
        for row in rows.iter().filter(|row| Some(row.method) == shown) {
            lines.extend(row.versus.get(&baseline).map(|difference| {
                let pair = format!("{} less {baseline}", row.method);
                vec![
                    pair,
                    row.budget.to_string(),
                    interval(difference.top1, 100.0, 2),
                    interval(difference.perplexity, 1.0, 3),
                ]
            }));
        }
    }
    table(["methods", "positions", "top-1, in points", "perplexity"], lines)
}
