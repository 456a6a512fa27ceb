use std::path::Path;

use anyhow::Result;
use clap::Args;
use playlike_core::Shard;
use playlike_core::progress::Progress;
use playlike_eval::Results;
use playlike_train::config::Layers;
use playlike_train::{Grid, Run, TrainError};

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
        let layers = self.config.layers(&self.judge.assignments())?;
        run_or_grid(layers, &self.config.run, self.shard.get()?, progress, |run| run.sweep())
    }
}

/// Completes the config's grid if it has one, and else does `work` on its one run.
pub fn run_or_grid(
    layers: Layers,
    options: &RunOptions,
    shard: Shard,
    progress: &dyn Progress,
    work: impl FnOnce(&Run) -> Result<Results, TrainError>,
) -> Result<Output> {
    options.make_room(&layers)?;
    let (compute, out) = (options.device.open()?, options.out.as_deref());
    let text = |table: &dyn Fn() -> String, files: &str, folder: &Path| match shard.is_whole() {
        true => format!("{}\n\n{files} and report.html are in {}", table().trim_end(), folder.display()),
        false => how_to_merge(shard),
    };
    if let Some(grid) = Grid::of(&layers, out)? {
        let results = grid.complete(shard, &compute, progress)?;
        return Output::new(&results, text(&|| tables::grid(&results), "The runs, grid.json, grid.csv", grid.folder()));
    }
    let run = Run::open(layers, out, shard, &compute, progress)?;
    let results = work(&run)?;
    Output::new(&results, text(&|| tables::results(&results), "The models, results.json, results.csv", run.folder()))
}
