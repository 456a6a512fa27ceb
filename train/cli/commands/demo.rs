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
        output.text += &format!(
            "
Next, learn yourself from your own games, and score the result on your last 500 moves:

  playlike adapt my-games.pgn --player me --model {model} --hold-out 500 --out me.safetensors
  playlike eval my-games.pgn --player me --model {model} --last 500 --as me.safetensors

That model has seen only simulated players. For one that knows people, give the `maia2` package's
blitz_model.pt as `--model`, or train your own with a config from playlike's repository:

  playlike run configs/own-games.toml --set data.population=lichess_db_standard_rated_2016-01.pgn.zst",
            model = run.folder().display()
        );
        Ok(output)
    }
}
