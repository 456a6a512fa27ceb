use anyhow::Result;
use clap::Args;
use playlike_core::progress::Progress;
use playlike_train::config::Layers;

use super::Output;
use crate::options::RunOptions;

const CONFIG: &str = include_str!("../../../configs/demo.toml");

#[derive(Args)]
pub struct Demo {
    #[command(flatten)]
    options: RunOptions,
}

impl Demo {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        let layers = Layers::new("demo.toml", CONFIG.into(), &self.options.set);
        let mut output =
            super::sweep::run_or_grid(&self.options.launch(layers), &self.options, progress, |run| run.complete())?;
        output.text += "
Those models have seen only simulated players, and the built-in one knows people. Next, let it learn you
from your own games, and score the result on your last 500 moves:

  playlike adapt my-games.pgn --hold-out 500 --out me.safetensors
  playlike eval my-games.pgn --last 500 --as me.safetensors";
        Ok(output)
    }
}
