use anyhow::Result;
use clap::Args;
use indicatif::{HumanBytes, HumanCount};
use playlike_core::Shard;
use playlike_core::progress::Progress;
use playlike_train::Plan;

use super::Output;
use crate::analysis::JudgeOptions;
use crate::options::ConfigOptions;

#[derive(Args)]
pub struct RunAll {
    #[command(flatten)]
    config: ConfigOptions,
    /// Print the resolved config, the parameter count and the data's size, and stop
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    judge: JudgeOptions,
}

impl RunAll {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        let (layers, options) = (self.config.layers(&self.judge.assignments())?, &self.config.run);
        if self.dry_run {
            options.device.open()?;
            let plan = Plan::new(&layers, options.out.as_deref(), progress)?;
            return Output::new(&plan, describe(&plan));
        }
        super::sweep::run_or_grid(layers, options, Shard::default(), progress, |run| run.complete())
    }
}

/// The facts are comments, so that the whole is a config.
fn describe(plan: &Plan) -> String {
    let mut facts =
        vec![format!("run folder: {:?}", plan.out), format!("parameters: {}", HumanCount(plan.parameters as u64))];
    for data in &plan.data {
        let sizes = [
            data.bytes.map(|bytes| HumanBytes(bytes).to_string()),
            data.games.map(|games| format!("{} games", HumanCount(games))),
            data.positions.map(|positions| format!("{} positions", HumanCount(positions))),
        ];
        facts.push(format!("{} data: {}", data.role, Vec::from_iter(sizes.into_iter().flatten()).join(", ")));
    }
    facts.extend((plan.runs > 1).then(|| format!("runs in the grid: {}", plan.runs)));
    facts.extend(plan.done.iter().map(|stage| format!("already in the folder: the {stage} model")));
    format!("{}\n# {}", plan.config.to_toml(), facts.join("\n# "))
}
