//! The results of a grid of runs: means over seeds, for each choice of config values.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use playlike_core::output::write_output;
use playlike_core::stored::Format;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::sample::Sample;
use crate::spreadsheet::as_text;
use crate::{Method, Ranking, Results, StageValidation};

const FORMAT: Format = Format { name: "playlike-grid", version: 1 };

/// One finished run of a grid.
#[derive(Clone, Debug)]
pub struct GridPoint {
    /// Each of the grid's config keys with its value here.
    pub values: Vec<(String, Value)>,
    pub seed: u64,
    /// The run folder, relative to the grid's.
    pub folder: String,
    pub results: Results,
    /// The stage that is the best to rank by comes first.
    pub validation: Vec<StageValidation>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct GridResults {
    /// In the order of the points, then by budget and method.
    pub rows: Vec<GridRow>,
    /// The path of an HTML report, where one is written.
    pub report: Option<PathBuf>,
    /// Whether any run's players were made by the simulator.
    pub simulated: bool,
    pub points: Vec<GridRun>,
    /// `None` if all choices validate alike.
    pub ranking: Option<Ranking>,
    /// Whether the rows are of the people of `test.held_out`, and not of the test players.
    pub on_held_out: bool,
}

/// A [`GridPoint`] without its results, which are in its folder.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct GridRun {
    pub values: Map<String, Value>,
    pub seed: u64,
    pub folder: String,
}

/// Means over seeds, each with its sample standard deviation where there are two seeds or more.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct GridRow {
    pub values: Map<String, Value>,
    pub method: Method,
    pub budget: usize,
    pub top1: f64,
    pub perplexity: f64,
    /// The fewest that any seed had.
    pub players: usize,
    pub seeds: usize,
    pub top1_sd: Option<f64>,
    pub perplexity_sd: Option<f64>,
    pub matcher_top1: Option<f64>,
    pub matcher_top1_sd: Option<f64>,
}

impl GridResults {
    pub fn new<'a>(points: &'a [GridPoint]) -> Self {
        let run = |point: &GridPoint| GridRun {
            values: point.values.iter().cloned().collect(),
            seed: point.seed,
            folder: point.folder.clone(),
        };
        let runs = Vec::from_iter(points.iter().map(run));
        let mut choices: Vec<(&Map<String, Value>, Vec<&GridPoint>)> = Vec::new();
        for (run, point) in runs.iter().zip(points) {
            match choices.iter_mut().find(|(values, _)| **values == run.values) {
                Some((_, seeds)) => seeds.push(point),
                None => choices.push((&run.values, vec![point])),
            }
        }
        let mut rows = Vec::from_iter(choices.iter().flat_map(|(values, seeds)| rows_over(values, seeds)));
        rows.sort_by_key(|row| row.method.is_listed_last());
        let validations = |seeds: &[&'a GridPoint]| seeds.iter().map(|seed| &seed.validation[..]).collect();
        let validated = Vec::from_iter(choices.iter().map(|(values, seeds)| (*values, validations(seeds))));
        let (ranking, simulated) = (Ranking::of(&validated), points.iter().any(|point| point.results.simulated));
        let on_held_out = points.iter().all(|point| point.results.settings["sweep"]["on_held_out"] == true);
        Self { rows, report: None, simulated, points: runs, ranking, on_held_out }
    }

    /// Against choosing a setting by the rows, where that would be choosing on the test players.
    pub fn caution(&self) -> Option<&'static str> {
        let has_choices = self.points.iter().any(|point| point.values != self.points[0].values);
        (has_choices && !self.on_held_out).then_some(
            "do not choose a setting by the test players' results, since the best of several looks better than it is. \
             Choose by validation, or on people of `test.held_out` with `sweep.on_held_out`",
        )
    }

    /// The config keys that the grid sets, in the order given.
    pub fn keys(&self) -> Vec<&str> {
        let mut seen = BTreeSet::new();
        let keys = self.points.iter().flat_map(|point| point.values.keys().map(String::as_str));
        keys.filter(|&key| seen.insert(key)).collect()
    }

    /// Writes `grid.csv`, then `grid.json`.
    pub fn save(&self, folder: &Path) -> io::Result<()> {
        write_output(&folder.join("grid.csv"), &grid_as_csv(self)?)?;
        FORMAT.write(&folder.join("grid.json"), self)
    }
}

fn rows_over(values: &Map<String, Value>, seeds: &[&GridPoint]) -> Vec<GridRow> {
    let seeds = Vec::from_iter(seeds.iter().map(|seed| &seed.results));
    let cells = BTreeSet::from_iter(seeds.iter().flat_map(|seed| &seed.rows).map(|row| (row.budget, row.method)));
    let matcher = Sample(seeds.iter().filter_map(|seed| seed.matcher_top1).collect());
    let row = |(budget, method)| {
        let groups = Vec::from_iter(seeds.iter().filter_map(|seed| seed.row(budget, method)).map(|row| row.overall));
        let top1 = Sample(groups.iter().map(|group| group.metrics.top1).collect());
        let perplexity = Sample(groups.iter().map(|group| group.metrics.perplexity).collect());
        Some(GridRow {
            values: values.clone(),
            method,
            budget,
            top1: top1.mean()?,
            perplexity: perplexity.mean()?,
            players: groups.iter().map(|group| group.players).min()?,
            seeds: groups.len(),
            top1_sd: top1.standard_deviation(),
            perplexity_sd: perplexity.standard_deviation(),
            matcher_top1: matcher.mean(),
            matcher_top1_sd: matcher.standard_deviation(),
        })
    };
    cells.into_iter().filter_map(row).collect()
}

/// One line for each row, led by a column for each of the grid's keys.
fn grid_as_csv(grid: &GridResults) -> io::Result<Vec<u8>> {
    const COLUMNS: [&str; 10] = [
        "method",
        "budget",
        "players",
        "seeds",
        "top1",
        "top1_sd",
        "perplexity",
        "perplexity_sd",
        "matcher_top1",
        "matcher_top1_sd",
    ];
    let keys = grid.keys();
    let mut sheet = csv::Writer::from_writer(Vec::new());
    sheet.write_record(keys.iter().map(|key| as_text(key)).chain(COLUMNS.map(String::from)))?;
    for row in &grid.rows {
        let values = keys.iter().map(|&key| match row.values.get(key) {
            Some(Value::String(text)) => as_text(text),
            Some(other) => other.to_string(),
            None => String::new(),
        });
        let counts = [row.budget, row.players, row.seeds].map(|count| count.to_string());
        let figures = [
            Some(row.top1),
            row.top1_sd,
            Some(row.perplexity),
            row.perplexity_sd,
            row.matcher_top1,
            row.matcher_top1_sd,
        ];
        let figures = figures.map(|figure| figure.map(|figure| figure.to_string()).unwrap_or_default());
        sheet.write_record(values.chain([row.method.to_string()]).chain(counts).chain(figures))?;
    }
    sheet.into_inner().map_err(|failure| failure.into_error())
}
