//! The report of one run: a section a file.

mod ablation;
mod budgets;
pub mod calibration;
pub mod map;
mod mistakes;
mod paper_tables;
mod phases;
mod players;
mod prototypes;
mod slices;
mod summary;
mod think_time;

use std::collections::BTreeSet;

use maud::{Markup, html};
use playlike_eval::{Category, Method, Metrics, Results, Row};

use crate::metric::{counted, grouped};
use crate::page::{Section, budget_heading, collapsed, first_open, page};
use crate::table::{Table, line, metrics_cell, text};
use crate::{curves, methods};

pub const CELLS: &str = "Each cell has top-1 accuracy above perplexity.";
pub const INTERVALS: &str =
    "Brackets hold paired 95% intervals from a bootstrap over games. Bold in a table: zero lies outside.";

/// `metrics_jsonl` is the run's training log and `config_toml` its config. Either may be empty.
pub fn run_report(title: &str, results: &Results, metrics_jsonl: &str, config_toml: &str) -> String {
    let sweep = Sweep::new(results);
    let of_test_players = |section: fn(&Sweep) -> Section| (!results.rows.is_empty()).then(|| section(&sweep));
    let config = collapsed("The settings of this run", html! { pre { (config_toml) } });
    let sections = [
        Some(summary::section(&sweep)),
        of_test_players(budgets::section),
        of_test_players(paper_tables::section),
        of_test_players(ablation::section),
        Some(prototypes::section(results)),
        Some(map::section(&results.embeddings)),
        of_test_players(players::section),
        of_test_players(phases::section),
        of_test_players(slices::section),
        think_time::section(&sweep),
        of_test_players(calibration::section),
        mistakes::section(&sweep),
        Some(curves::section(metrics_jsonl)),
        of_test_players(|sweep| Section::new("methods", "Methods", methods::glossary(&sweep.methods))),
        (!config_toml.trim().is_empty()).then(|| Section::new("config", "Config", config)),
    ];
    let positions = results.rows.iter().map(|row| row.overall.metrics.positions).max().unwrap_or(0);
    let facts = [
        counted(results.players.len(), if results.simulated { "simulated player" } else { "unseen player" }),
        counted(positions as usize, "test position"),
        counted(sweep.methods.len(), "method"),
        counted(sweep.budgets.len(), "budget"),
    ];
    page("run report", title, &facts, results.simulated, &Vec::from_iter(sections.into_iter().flatten()))
}

/// The results, and which methods and budgets they have.
struct Sweep<'a> {
    results: &'a Results,
    methods: BTreeSet<Method>,
    /// Smallest first.
    budgets: Vec<usize>,
    own: Option<Method>,
}

impl<'a> Sweep<'a> {
    fn new(results: &'a Results) -> Self {
        let methods = results.rows.iter().map(|row| row.method).collect();
        let budgets = Vec::from_iter(BTreeSet::from_iter(results.rows.iter().map(|row| row.budget)));
        Self { results, own: methods::own(&methods), methods, budgets }
    }

    fn among(&self, wanted: &[Method]) -> Vec<Method> {
        wanted.iter().copied().filter(|method| self.methods.contains(method)).collect()
    }

    fn budgets_of(&self, method: Method) -> Vec<usize> {
        self.budgets.iter().copied().filter(|&budget| self.results.row(budget, method).is_some()).collect()
    }

    fn rows_at(&self, budget: usize) -> Vec<&'a Row> {
        self.methods.iter().filter_map(|&method| self.results.row(budget, method)).collect()
    }

    fn by_budget(&self, methods: &[Method], budgets: &[usize]) -> Table {
        let group = |budget, method| self.results.row(budget, method).map(|row| row.overall);
        let cells =
            |method| budgets.iter().map(move |&budget| metrics_cell(group(budget, method).map(|group| group.metrics)));
        let players = |&budget: &usize| methods.iter().filter_map(|&method| Some(group(budget, method)?.players)).max();
        Table {
            caption: None,
            header: line(text("positions"), budgets.iter().map(|budget| text(grouped(budget)))),
            lines: methods.iter().map(|&method| line(methods::label(method), cells(method))).collect(),
            footer: Some(line(text("players"), budgets.iter().map(|budget| text(players(budget).unwrap_or(0))))),
        }
    }

    fn at_each_budget(&self, body: impl Fn(usize) -> Option<Markup>) -> Option<Markup> {
        first_open(self.budgets.iter().filter_map(|&budget| Some((budget_heading(budget), body(budget)?))))
    }
}

pub const LEVELS: &str = "Skilled players are rated under 1600, advanced ones 1600 to 1999, and masters 2000 or more.";

fn level_names() -> Vec<String> {
    Category::ALL.iter().map(Category::to_string).chain(["all".into()]).collect()
}

/// How many players each of [`level_names`] has, and their metrics.
fn levels_of(row: &Row) -> Vec<Option<(usize, Metrics)>> {
    let groups = Category::ALL.iter().map(|category| row.categories.get(category)).chain([Some(&row.overall)]);
    groups.map(|group| group.map(|group| (group.players, group.metrics))).collect()
}

fn by_level(rows: &[&Row]) -> Table {
    let cells = |row| levels_of(row).into_iter().map(|level| metrics_cell(level.map(|(_, metrics)| metrics)));
    let players = |level: usize| rows.iter().filter_map(|row| Some(levels_of(row)[level]?.0)).max().unwrap_or(0);
    Table {
        caption: None,
        header: line(text("level"), level_names().into_iter().map(text)),
        lines: rows.iter().map(|row| line(methods::label(row.method), cells(row))).collect(),
        footer: Some(line(text("players"), (0..level_names().len()).map(|level| text(grouped(players(level)))))),
    }
}
