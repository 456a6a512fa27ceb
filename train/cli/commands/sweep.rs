use anyhow::Result;
use clap::Args;
use playlike_data::progress::Progress;
use playlike_train::{Results, Run};

use super::Output;
use crate::options::ConfigOptions;
use crate::tables;

#[derive(Args)]
pub struct Sweep {
    #[command(flatten)]
    config: ConfigOptions,
}

impl Sweep {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        let (layers, options) = (self.config.layers()?, &self.config.run);
        let compute = options.device.open()?;
        let run = Run::open(layers, options.out.as_deref(), &compute, progress)?;
        output(&run, &run.sweep()?)
    }
}

pub fn output(run: &Run, results: &Results) -> Result<Output> {
    let folder = run.folder().display();
    Output::new(
        results,
        format!("{}\nThe models, results.json and results.csv are in {folder}\n", tables::results(results)),
    )
}
