//! One file for each command. A command turns arguments into a call, and its result into output.

mod adapt;
mod bench;
mod compare;
mod completions;
mod demo;
mod doctor;
mod encode;
mod enrol;
mod eval;
mod export;
mod fetch;
mod identify;
mod import;
mod inspect;
mod predict;
mod prepare;
mod profile;
mod regan;
mod run;
mod sweep;
mod text;
mod train;
mod uci;

use anyhow::Result;
use clap::Subcommand;
use playlike_core::progress::Progress;
use serde::Serialize;

#[derive(Subcommand)]
pub enum Command {
    /// Run the whole pipeline on simulated players, offline, in a few minutes
    Demo(demo::Demo),
    /// Do every stage of a config that is not done yet, then sweep
    Run(run::RunAll),
    /// Download a player's games, a month of Lichess, or the Maia weights
    Fetch(fetch::Fetch),
    /// Count the games, positions and players of PGN or a dataset
    Inspect(inspect::Inspect),
    /// Turn PGN into a dataset, or add it to one
    Prepare(prepare::Prepare),
    /// Train one stage of a config
    Train(train::Train),
    /// Score every method at every budget on a config's test players
    Sweep(sweep::Sweep),
    /// Compare the settings, curves and sweeps of some runs
    Compare(compare::Compare),
    /// Learn a player from their games
    Adapt(adapt::Adapt),
    /// Measure how well a model, or a file of anyone's predictions, predicts the moves of some games
    Eval(eval::Eval),
    /// Give the probability of each move in a position
    Predict(predict::Predict),
    /// Write a page on a player's repertoire, mistakes, use of time and strength
    Profile(profile::Profile),
    /// Put many people's games into a gallery, for `identify` to rank at once
    #[command(alias = "enroll")]
    Enrol(enrol::Enrol),
    /// Rank who may have played some games
    Identify(identify::Identify),
    /// Regan's model: engine analysis, fits, performance ratings and z-scores
    #[command(subcommand)]
    Regan(regan::Regan),
    /// Learn how an author writes: the same recipe on a language model
    #[command(subcommand)]
    Text(text::Text),
    /// Play in a chess GUI or a bot, as a UCI engine. Also as `playlike --uci`
    Uci(uci::Uci),
    /// Write a model, or a player, for PyTorch, the maia2 package or an ONNX runtime
    Export(export::Export),
    /// Turn an exported model or a Maia-2 checkpoint into a model folder
    Import(import::Import),
    /// Write the inputs that a model's ONNX export takes for some positions
    Encode(encode::Encode),
    /// Time each step of the pipeline on this machine
    Bench(bench::Bench),
    /// Show what this build can run on, and check that it works
    Doctor(doctor::Doctor),
    /// Print the script that makes a shell complete these commands
    Completions(completions::Completions),
}

/// What a command prints, with and without `--json`.
pub struct Output {
    pub json: serde_json::Value,
    pub text: String,
    /// Whether the exit status is 1 although there is a result to show.
    pub failed: bool,
}

impl Output {
    fn new(json: impl Serialize, text: String) -> Result<Self> {
        Ok(Self { json: serde_json::to_value(json)?, text, failed: false })
    }

    /// Of a command that has printed as it went.
    fn none() -> Self {
        Self { json: serde_json::Value::Null, text: String::new(), failed: false }
    }

    /// Adds the keys of one JSON object to those of this one.
    fn with(mut self, more: serde_json::Value) -> Self {
        more.as_object().into_iter().flatten().for_each(|(key, value)| self.json[key] = value.clone());
        self
    }
}

impl Command {
    /// Whether it works in a run folder, and so can stop at a signal, and be one of several ranks.
    pub fn is_of_a_run(&self) -> bool {
        match self {
            Self::Text(command) => command.is_of_a_run(),
            other => matches!(other, Self::Demo(_) | Self::Run(_) | Self::Train(_) | Self::Sweep(_)),
        }
    }

    pub fn run(self, json: bool, progress: &dyn Progress) -> Result<Output> {
        match self {
            Self::Demo(command) => command.run(progress),
            Self::Run(command) => command.run(progress),
            Self::Fetch(command) => command.run(progress),
            Self::Inspect(command) => command.run(progress),
            Self::Prepare(command) => command.run(progress),
            Self::Train(command) => command.run(progress),
            Self::Sweep(command) => command.run(progress),
            Self::Compare(command) => command.run(),
            Self::Adapt(command) => command.run(progress),
            Self::Eval(command) => command.run(progress),
            Self::Predict(command) => command.run(json),
            Self::Bench(command) => command.run(progress),
            Self::Doctor(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Import(command) => command.run(),
            Self::Encode(command) => command.run(),
            Self::Profile(command) => command.run(progress),
            Self::Enrol(command) => command.run(progress),
            Self::Identify(command) => command.run(progress),
            Self::Regan(command) => command.run(progress),
            Self::Text(command) => command.run(progress),
            Self::Uci(command) => command.run(),
            Self::Completions(command) => command.run(),
        }
    }
}
