use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use indicatif::HumanCount;
use playlike_core::progress::{Progress, Unit};
use playlike_data::Filter;
use playlike_train::bench::{self, Step, Timing, Workload};
use playlike_train::config::Assignment;
use serde_json::{Value, json};

use super::Output;
use crate::options::DeviceOption;
use crate::outputs::ForceOption;
use crate::tables::table;

#[derive(Args)]
pub struct Bench {
    /// Of prepare, batches, train_small, train_paper, predict_batch, predict_one, adapt and gemm [default: all]
    steps: Vec<Step>,
    /// Repeat each step for at least this long
    #[arg(long, value_name = "S", default_value = "3", value_parser = seconds)]
    seconds: Duration,
    /// A PGN file to work on [default: simulated games with clocks]
    #[arg(long, value_name = "FILE", value_parser = file)]
    games: Option<PathBuf>,
    /// default, paper or maia2
    #[arg(long)]
    filter: Option<Filter>,
    /// The model that `adapt` fits a player to [default: an untrained small one]
    #[arg(long)]
    model: Option<PathBuf>,
    /// Have `adapt` go without a prior, and stop at this mean cross-entropy
    #[arg(long, value_name = "LOSS")]
    until_loss: Option<f64>,
    /// Change a setting, as in --set precision=bf16 or --set population.batch_size=4096
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<Assignment>,
    /// Write the positions and any simulated games here, for another program to work on
    #[arg(long, value_name = "DIR")]
    save_inputs: Option<PathBuf>,
    /// On a GPU, also time each kernel and library call of one round
    #[arg(long)]
    profile: bool,
    #[command(flatten)]
    device: DeviceOption,
    #[command(flatten)]
    force: ForceOption,
}

pub fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

/// Not a pipe, since the games are read many times over.
fn file(text: &str) -> Result<PathBuf> {
    anyhow::ensure!(std::path::Path::new(text).is_file(), "there is no such file");
    Ok(text.into())
}

impl Bench {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        let compute = self.device.open()?;
        if cfg!(debug_assertions) {
            tracing::warn!("this is a debug build; build with `--release` for figures that mean something");
        }
        for (name, kind) in Workload::files_kept(self.games.is_none()) {
            self.save_inputs.iter().try_for_each(|folder| self.force.check(&folder.join(name), kind, &self.games))?;
        }
        let workload = Workload::new(self.games.as_slice(), self.filter, self.save_inputs.as_deref())?;
        let bench = bench::Bench {
            compute: &compute,
            workload: &workload,
            duration: self.seconds,
            assignments: &self.set,
            model: self.model,
            goal: self.until_loss,
            profiles: self.profile,
        };
        let steps = if self.steps.is_empty() { Step::ALL.to_vec() } else { self.steps };
        let task = progress.start("timing", Unit::Items("steps"), 0, Some(steps.len() as u64));
        let mut timings = Vec::new();
        for step in steps {
            task.status(step.to_string());
            timings.push(bench.time(step)?);
            task.advance(1);
        }
        let peak = timings.iter().find(|timing| timing.step == Step::Gemm).map(|timing| timing.rate);
        let lines = timings.iter().map(|timing| vec![timing.step.to_string(), rate(timing), remark(timing, peak)]);
        let mut text = format!("{compute}\n\n{}", table(["step", "a second", ""], lines));
        text.extend(timings.iter().filter_map(profile));
        let threads = rayon::current_num_threads();
        Output::new(json!({ "device": compute.to_string(), "threads": threads, "steps": timings }), text)
    }
}

fn rate(&Timing { rate, unit, .. }: &Timing) -> String {
    if rate < 100.0 { format!("{rate:.1} {unit}") } else { format!("{} {unit}", HumanCount(rate as u64)) }
}

fn profile(timing: &Timing) -> Option<String> {
    let kernels = timing.profile.as_ref().filter(|kernels| !kernels.is_empty())?;
    let lines = kernels
        .iter()
        .map(|each| vec![each.kernel.clone(), each.launches.to_string(), format!("{:.3}", each.milliseconds)]);
    Some(format!("\n\nOne round of {}\n{}", timing.step, table(["kernel", "launches", "ms"], lines)))
}

fn remark(timing: &Timing, peak: Option<f64>) -> String {
    let detail = |name| timing.details.get(name).and_then(Value::as_f64).unwrap_or(f64::NAN);
    match timing.step {
        Step::Prepare => format!("{} games a second", HumanCount(detail("games_per_second") as u64)),
        Step::TrainSmall | Step::TrainPaper => match peak {
            Some(peak) => format!("{:.0} GFLOP/s, {:.0}% of gemm", detail("gflops"), 100.0 * detail("gflops") / peak),
            None => format!("{:.0} GFLOP/s", detail("gflops")),
        },
        Step::PredictOne => format!("{:.1} ms each", 1e3 / timing.rate),
        Step::Adapt => format!("{} passes over {} positions", detail("passes"), detail("positions")),
        Step::Batches | Step::PredictBatch => format!("in batches of {}", detail("batch_size")),
        Step::Gemm => format!("matrices of side {}", detail("side")),
    }
}
