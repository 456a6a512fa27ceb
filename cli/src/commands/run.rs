use std::time::Duration;

use anyhow::Result;
use clap::Args;
use indicatif::{HumanBytes, HumanCount, HumanDuration};
use playlike_core::progress::Progress;
use playlike_train::{Estimate, Plan, StagePlan};

use super::Output;
use crate::analysis::JudgeOptions;
use crate::options::{ConfigOptions, ReuseOptions};

#[derive(Args)]
pub struct RunAll {
    #[command(flatten)]
    config: ConfigOptions,
    #[command(flatten)]
    reuse: ReuseOptions,
    /// Check all that the run would, print the resolved config, and estimate time and memory from a few steps
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    judge: JudgeOptions,
}

impl RunAll {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        let options = &self.config.run;
        let launch = self.reuse.added_to(options.launch(self.config.layers(&self.judge.assignments())?));
        if self.dry_run {
            let plan = Plan::new(&launch, options.force.force, &options.device.open()?, progress)?;
            return Output::new(&plan, describe(&plan));
        }
        super::sweep::run_or_grid(&launch, options, progress, |run| run.complete())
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
    facts.extend(plan.stages.iter().map(describe_stage));
    let seconds: f64 = plan.stages.iter().filter_map(|stage| stage.estimate).map(|estimate| estimate.seconds).sum();
    let whose = if plan.runs > 1 { "the grid's first run" } else { "all" };
    facts.extend(
        (seconds > 0.0).then(|| format!("training in {whose}: about {}, and then the sweep", duration(seconds))),
    );
    facts.push(format!("caches: up to {} more, by `cache_mib`", HumanBytes(plan.cache_bytes as u64)));
    format!("{}\n# {}", plan.config.to_toml(), facts.join("\n# "))
}

fn describe_stage(StagePlan { stage, found, estimate, .. }: &StagePlan) -> String {
    let Some(Estimate { steps, steps_done, seconds, memory_bytes, gpu_memory_bytes }) = *estimate else {
        return format!("{stage}: done, in {:?}", found.as_deref().unwrap_or_default());
    };
    let done = if steps_done > 0 { format!(", of which {} are done", HumanCount(steps_done)) } else { String::new() };
    let on_gpu = gpu_memory_bytes.map(|bytes| format!(", and {} on the GPU", HumanBytes(bytes))).unwrap_or_default();
    format!(
        "{stage}: {} steps{done}; about {}, in {}{on_gpu}",
        HumanCount(steps),
        duration(seconds),
        HumanBytes(memory_bytes)
    )
}

fn duration(seconds: f64) -> HumanDuration {
    // A century, for a length that is meant to be endless.
    HumanDuration(Duration::from_secs_f64(seconds.clamp(1.0, 3.2e9)))
}
