use std::path::Path;

use anyhow::Result;
use clap::Args;
use indicatif::{HumanBytes, HumanCount};
use playlike_core::output::write_output;
use playlike_core::progress::Progress;
use playlike_engine::MetricsLog;
use playlike_engine::config::Layers;
use playlike_engine::ranks::Ranks;
use playlike_eval::REPORT_FILE;
use playlike_text::{Config, Hub, Plan, RECORD_FILE, RECORD_FORMAT, Run, STAGES};
use playlike_text_eval::{RESULTS_FILE, RESULTS_FORMAT, SHEET_FILE};
use playlike_train::outputs::FileKind;
use serde_json::json;

use super::export::require_room_for_model;
use super::tables;
use crate::commands::Output;
use crate::options::{ConfigOptions, RunOptions};

const DEMO_CONFIG: &str = include_str!("../../../../configs/authors-demo.toml");
const WRITTEN: [(&str, FileKind); 6] = [
    (RECORD_FILE, FileKind::Labelled(RECORD_FORMAT.name)),
    (RESULTS_FILE, FileKind::Labelled(RESULTS_FORMAT.name)),
    (SHEET_FILE, FileKind::Results),
    (REPORT_FILE, FileKind::Page),
    ("config.resolved.toml", FileKind::ResolvedConfig),
    ("metrics.jsonl", FileKind::Metrics),
];

#[derive(Args)]
pub struct RunAll {
    #[command(flatten)]
    config: ConfigOptions,
    /// Print the resolved config, the data's size and an estimate of the memory, and stop
    #[arg(long)]
    dry_run: bool,
}

impl RunAll {
    pub fn run(self, hub: &dyn Hub, progress: &dyn Progress) -> Result<Output> {
        let (layers, options) = (self.config.layers(&[])?, &self.config.run);
        if self.dry_run {
            let plan = Plan::new(&layers, options.out.as_deref(), hub)?;
            return Output::new(&plan, describe(&plan));
        }
        complete(&layers, options, hub, progress)
    }
}

#[derive(Args)]
pub struct Demo {
    #[command(flatten)]
    options: RunOptions,
}

impl Demo {
    pub fn run(self, hub: &dyn Hub, progress: &dyn Progress) -> Result<Output> {
        let layers = Layers::new("authors-demo.toml", DEMO_CONFIG.into(), &self.options.set);
        let mut output = complete(&layers, &self.options, hub, progress)?;
        output.text += "

That model knows only made-up syllables, and the built-in one knows English. Next, let it learn your writing:

  playlike text adapt my-writing.txt --out me.safetensors
  playlike text generate --as me.safetensors --prompt \"The next morning\"";
        Ok(output)
    }
}

fn complete(layers: &Layers, options: &RunOptions, hub: &dyn Hub, progress: &dyn Progress) -> Result<Output> {
    if Ranks::current().is_leader() {
        require_room(&Config::resolve(layers)?.run_folder(layers, options.out.as_deref()), options.force.force)?;
    }
    let compute = options.device.open()?;
    let run = Run::open(layers, options.out.as_deref(), &compute, hub, progress)?;
    let Some(results) = run.complete()? else { return Ok(Output::none()) };
    let (folder, report) = (run.folder(), run.folder().join(REPORT_FILE));
    write_output(&report, playlike_report::text_report(&results, &MetricsLog::text_of(folder)?).as_bytes())?;
    let text = format!("{}\n\nThe report is {}", tables::results(&results), report.display());
    Ok(Output::new(&results, text)?
        .with(json!({ "report": report.display().to_string(), "out": folder.display().to_string() })))
}

fn require_room(folder: &Path, force: bool) -> Result<()> {
    WRITTEN.iter().try_for_each(|(name, kind)| kind.require_room_at(&folder.join(name), force))?;
    // In a run's own folder, a stage may have been cut off between two of its files.
    STAGES
        .iter()
        .try_for_each(|stage| require_room_for_model(&folder.join(stage), force || folder.join(RECORD_FILE).is_file()))
}

/// The facts are comments, so that the whole is a config.
fn describe(plan: &Plan) -> String {
    let (count, bytes) = (|count: u128| HumanCount(count as u64), |bytes: u128| HumanBytes(bytes as u64));
    let mut facts = vec![
        format!("run folder: {:?}", plan.out),
        format!("parameters: {} frozen, {} in the adapter", count(plan.frozen_parameters), count(plan.lora_parameters)),
    ];
    for (role, shelf) in [("prototypes", plan.prototypes), ("test", plan.test)] {
        facts.extend(shelf.map(|shelf| {
            format!("{role}: {} authors, {} books, {}", shelf.authors, shelf.books, bytes(shelf.bytes as u128))
        }));
    }
    for (device, memory) in [("a GPU", plan.memory_on_gpu), ("the CPU", plan.memory_on_cpu)] {
        let [total, frozen, trainable, activations, logits] =
            [memory.total, memory.frozen_weights, memory.trainable, memory.activations, memory.logits].map(bytes);
        facts.push(format!("estimated memory on {device}: {total} (frozen {frozen}, trainable {trainable}, activations {activations}, logits {logits})"));
    }
    format!("{}\n# {}", plan.config.to_toml(), facts.join("\n# "))
}
