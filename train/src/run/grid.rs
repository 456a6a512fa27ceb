//! A run for each combination of the values in `sweep.grid` and each of `sweep.seeds`.
//!
//! Each has a folder inside the grid's. They share their datasets, and a stage that two of them would
//! train alike is trained once.

use std::path::{Path, PathBuf};

use playlike_core::output::write_output;
use playlike_core::progress::Progress;
use playlike_engine::device::Compute;
use playlike_engine::ranks::Ranks;
use playlike_engine::{MetricsLog, RunLock};
use playlike_eval::{GridPoint, GridResults, REPORT_FILE, Results, StageValidation};
use serde_json::json;
use toml::Value;

use super::data::Sources;
use super::folder::REPORT_BESIDE_A_RUNS;
use super::reuse::derived_folder;
use super::starting_models::StartingModels;
use super::{Launch, Placement, Run, Stage};
use crate::TrainError;
use crate::config::Config;

/// By which of them a grid is ranked: the last that predicts moves, and failing that, one that builds on it.
const RANKING_STAGES: [Stage; 4] = [Stage::Enrich, Stage::Population, Stage::Episodes, Stage::Matcher];

pub struct Grid {
    launch: Launch,
    folder: PathBuf,
    points: Vec<Point>,
}

struct Point {
    values: Vec<(String, Value)>,
    launch: Launch,
    seed: u64,
    folder: PathBuf,
}

impl Grid {
    /// `None` if the config has neither a grid nor seeds. Checks every point's settings before any runs.
    pub fn of(launch: &Launch) -> Result<Option<Self>, TrainError> {
        let (layers, config) = (&launch.layers, Config::resolve_quietly(&launch.layers)?);
        let axes = config.sweep.axes().map_err(|problem| layers.error("sweep.grid", problem))?;
        if axes.is_empty() && config.sweep.seeds.is_empty() {
            return Ok(None);
        }
        let combinations = axes.iter().fold(vec![Vec::new()], |so_far, (key, values)| {
            let extend = |(start, value): (&Vec<_>, &Value)| [&start[..], &[(key.clone(), value.clone())]].concat();
            so_far.iter().flat_map(|start| values.iter().map(move |value| (start, value))).map(extend).collect()
        });
        let seeds = if config.sweep.seeds.is_empty() { vec![config.seed] } else { config.sweep.seeds.clone() };
        let (folder, mut points) = (launch.folder()?, Vec::new());
        for (values, &seed) in combinations.iter().flat_map(|values| seeds.iter().map(move |seed| (values, seed))) {
            let layers = layers.at_grid_point(values, seed);
            let config = Config::resolve_quietly(&layers)?;
            Sources::find(&layers, &config)?;
            StartingModels::inspect(&layers, &config)?;
            let folder = derived_folder(&folder, &label(values, seed), &format!("{values:?}"));
            let launch = Launch { layers, out: Some(folder.clone()), ..launch.clone() };
            points.push(Point { values: values.clone(), launch, seed, folder });
        }
        Ok(Some(Self { launch: launch.clone(), folder, points }))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Where a stage may have been trained already.
    pub fn folders(&self) -> Vec<PathBuf> {
        self.points.iter().map(|point| point.folder.clone()).chain([self.folder.clone()]).collect()
    }

    pub fn launches(&self) -> impl Iterator<Item = &Launch> {
        self.points.iter().map(|point| &point.launch)
    }

    /// Trains and sweeps whatever is not done. A shard does so for some of the runs, and writes no summary.
    pub fn complete(&self, compute: &Compute, progress: &dyn Progress) -> Result<GridResults, TrainError> {
        let shard = self.launch.shard;
        let (_lock, mut done) = (RunLock::take(&self.folder, shard)?, Vec::new());
        for (number, Point { values, launch, seed, folder }) in
            (1..).zip(&self.points).filter(|(number, _)| shard.owns(number - 1))
        {
            let shown = String::from_iter(values.iter().map(|(key, value)| format!("{key} = {value}, ")));
            tracing::info!("run {number} of {}: {shown}seed {seed}", self.points.len());
            let run = Run::open_in(Placement { grid: Some(self), scratch: None }, launch, compute, progress)?;
            done.push(GridPoint {
                values: values.iter().map(|(key, value)| (key.clone(), json!(value))).collect(),
                seed: *seed,
                folder: folder.file_name().unwrap_or_default().to_string_lossy().into(),
                results: run.complete()?,
                validation: validation_of(folder)?,
            });
        }
        if done.iter().any(|point| point.results.settings["test"] != done[0].results.settings["test"]) {
            tracing::warn!("the runs were tested on different players or positions; fix them with `[test]` to compare");
        }
        let mut results = GridResults::new(&done);
        if !(shard.is_whole() && Ranks::current().is_leader()) {
            return Ok(results);
        }
        results.caution().inspect(|caution| tracing::warn!("{caution}"));
        let logs = self.points.iter().map(|point| MetricsLog::text_of(&point.folder)).collect::<Result<Vec<_>, _>>()?;
        let page = playlike_report::grid_report(self.launch.layers.stem(), &results, &logs);
        let name = if Results::is_at(&self.folder) { REPORT_BESIDE_A_RUNS } else { REPORT_FILE };
        write_output(results.report.insert(self.folder.join(name)), page.as_bytes())?;
        results.save(&self.folder)?;
        Ok(results)
    }
}

fn validation_of(run: &Path) -> Result<Vec<StageValidation>, TrainError> {
    let mut validated = Vec::new();
    for stage in RANKING_STAGES.into_iter().filter(|stage| stage.is_finished_in(run)) {
        let record = stage.record_in(run)?;
        let (stage, Some((loss, steps))) = (stage.to_string(), record["loss"].as_f64().zip(record["steps"].as_u64()))
        else {
            continue;
        };
        let cross_entropy = MetricsLog::cross_entropy_at(run, &stage, loss)?;
        validated.extend(cross_entropy.map(|cross_entropy| StageValidation { stage, steps, cross_entropy }));
    }
    Ok(validated)
}

/// For people. The checksum after it is what keeps folders apart.
fn label(values: &[(String, Value)], seed: u64) -> String {
    let named = values.iter().map(|(key, value)| format!("{} {value} ", key.rsplit('.').next().unwrap_or(key)));
    let text: String = String::from_iter(named).chars().take(60).collect();
    let words = text.split(|each: char| !each.is_ascii_alphanumeric() && !"._".contains(each));
    String::from_iter(words.filter(|word| !word.is_empty()).map(|word| format!("{word}-"))) + &format!("seed-{seed}")
}
