use anyhow::Result;
use clap::Args;
use playlike_data::progress::Progress;
use playlike_eval::Results;
use playlike_train::config::Layers;
use playlike_train::{Grid, Run, TrainError};

use super::Output;
use crate::options::{ConfigOptions, RunOptions};
use crate::tables;

#[derive(Args)]
pub struct Sweep {
    #[command(flatten)]
    config: ConfigOptions,
}

impl Sweep {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        run_or_grid(self.config.layers()?, &self.config.run, progress, |run| run.sweep())
    }
}

/// Completes the config's grid if it has one, and else does `work` on its one run.
pub fn run_or_grid(
    layers: Layers,
    options: &RunOptions,
    progress: &dyn Progress,
    work: impl FnOnce(&Run) -> Result<Results, TrainError>,
) -> Result<Output> {
    let (compute, out) = (options.device.open()?, options.out.as_deref());
    if let Some(grid) = Grid::of(&layers, out)? {
        let (results, folder) = (grid.complete(&compute, progress)?, grid.folder().display());
        let files = format!("The runs, grid.json, grid.csv and report.html are in {folder}");
        return Output::new(&results, format!("{}\n\n{files}\n", tables::grid(&results)));
    }
    let run = Run::open(layers, out, &compute, progress)?;
    let (results, folder) = (work(&run)?, run.folder().display());
    let files = format!("The models, results.json, results.csv and report.html are in {folder}");
    Output::new(&results, format!("{}\n{files}\n", tables::results(&results)))
}
