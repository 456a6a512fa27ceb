use anyhow::Result;
use clap::Args;
use playlike_data::progress::Progress;
use playlike_train::Run;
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
        let RunOptions { set, out, device } = self.options;
        let compute = device.open()?;
        let run = Run::open(Layers::new("demo.toml", CONFIG.into(), &set), out.as_deref(), &compute, progress)?;
        let mut output = super::sweep::output(&run, &run.complete()?)?;
        output.text += "
That model knows only simulated players. For your own games, train on real ones, then adapt:

  playlike run configs/small.toml --set data.dir=FOLDER_OF_GAMES
  playlike adapt my-games.pgn --player me --model runs/small --hold-out 500 --out me.safetensors
  playlike eval my-games.pgn --player me --model runs/small --last 500 --as me.safetensors

configs/small.toml, in playlike's repository, says which games it needs. The `maia2` package's
blitz_model.pt works as `--model` too, with no training.";
        Ok(output)
    }
}
