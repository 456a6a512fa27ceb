//! The commands for authors.

mod adapt;
mod bench;
mod eval;
mod export;
mod generate;
mod hub;
mod options;
mod run;
mod tables;

use anyhow::Result;
use clap::Subcommand;
use playlike_core::progress::Progress;

use super::Output;

#[derive(Subcommand)]
pub enum Text {
    /// Run every stage on a tiny model and simulated authors, offline, in a minute
    Demo(run::Demo),
    /// Enrich a language model, train the matcher, and score every method on unseen authors
    Run(run::RunAll),
    /// Learn an author's token from their text
    Adapt(adapt::Adapt),
    /// Measure how well a model predicts some text
    Eval(eval::Eval),
    /// Write text, as an author would
    Generate(generate::Generate),
    /// Write an enriched model as a folder that `peft` loads
    Export(export::Export),
    /// Time scoring and a LoRA step on this machine
    Bench(bench::Bench),
}

impl Text {
    pub fn is_of_a_run(&self) -> bool {
        matches!(self, Self::Demo(_) | Self::Run(_))
    }

    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        let hub = &hub::Downloads(progress);
        match self {
            Self::Demo(command) => command.run(hub, progress),
            Self::Run(command) => command.run(hub, progress),
            Self::Adapt(command) => command.run(hub, progress),
            Self::Eval(command) => command.run(hub, progress),
            Self::Generate(command) => command.run(hub, progress),
            Self::Export(command) => command.run(),
            Self::Bench(command) => command.run(hub),
        }
    }
}
