use anyhow::Result;
use clap::Args;
use playlike_core::progress::Progress;
use playlike_eval::Results;
use playlike_train::{Launch, Outcome, Run, TrainError};

use super::Output;
use crate::analysis::JudgeOptions;
use crate::options::{ConfigOptions, RunOptions, ShardOption, how_to_merge};
use crate::tables;

#[derive(Args)]
pub struct Sweep {
    #[command(flatten)]
    config: ConfigOptions,
    #[command(flatten)]
    shard: ShardOption,
    #[command(flatten)]
    judge: JudgeOptions,
}

impl Sweep {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        let launch = self.config.run.launch(self.config.layers(&self.judge.assignments())?);
        run_or_grid(&Launch { shard: self.shard.get()?, ..launch }, &self.config.run, progress, |run| run.sweep())
    }
}

pub fn run_or_grid(
    launch: &Launch,
    options: &RunOptions,
    progress: &dyn Progress,
    work: impl FnOnce(&Run) -> Result<Results, TrainError>,
) -> Result<Output> {
    launch.make_room(options.force.force)?;
    let outcome = launch.run_or_grid(&options.device.open()?, progress, work)?;
    let (table, files) = match &outcome {
        _ if !launch.shard.is_whole() => return Output::new(&outcome, how_to_merge(launch.shard)),
        Outcome::Grid(results) => (tables::grid(results), "The runs, grid.json, grid.csv"),
        Outcome::Run(results) => (tables::results(results), "The models, results.json, results.csv"),
    };
    Output::new(
        &outcome,
        format!("{}\n\n{files} and report.html are in {}", table.trim_end(), launch.folder()?.display()),
    )
}
