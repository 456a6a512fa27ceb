//! The arguments that choose an engine's analysis.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, value_parser};
use playlike_core::progress::Progress;
use playlike_regan::analysis::{Analysis, DEEPEST, Engine, Wishes};
use playlike_regan::{Judge, ReganError};
use playlike_train::config::Assignment;

#[derive(Args)]
#[command(next_help_heading = "Analysis")]
pub struct EngineOptions {
    /// A UCI engine [default: stockfish, on PATH or in /usr/games]
    #[arg(long, value_name = "PATH", requires = "analysis")]
    engine: Option<PathBuf>,
    /// How deep to search [default: the analysis's own, or 6]
    #[arg(long, value_name = "D", requires = "analysis", value_parser = value_parser!(u8).range(1..=DEEPEST as i64))]
    depth: Option<u8>,
    /// Seconds for one position, after which the engine counts as hung [default: 600]
    #[arg(long, value_name = "S", requires = "analysis", value_parser = value_parser!(u32).range(1..))]
    timeout: Option<u32>,
}

impl EngineOptions {
    pub fn wishes(&self) -> Wishes {
        let timeout = Duration::from_secs(self.timeout.unwrap_or(Engine::TIMEOUT_SECONDS).into());
        let engine = Engine { program: self.engine.clone(), timeout };
        Wishes { engine, depth: self.depth.map(usize::from), ..Wishes::default() }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Analysis")]
pub struct JudgeOptions {
    /// Also judge by Regan's statistics, with the engine's values that this file has or is given
    #[arg(long, value_name = "FILE")]
    analysis: Option<PathBuf>,
    /// From `regan fit --by-rating` [default: the built-in one, for Stockfish 15.1 at depth 6]
    #[arg(long, value_name = "FILE", requires = "analysis")]
    calibration: Option<PathBuf>,
    #[command(flatten)]
    engine: EngineOptions,
}

impl JudgeOptions {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.analysis.iter().chain(&self.calibration)
    }

    /// A judge that `predicts` needs a calibration that suits the analysis.
    pub fn open<'a>(&self, predicts: bool, progress: &'a dyn Progress) -> Result<Option<Judge<'a>>, ReganError> {
        let Some(path) = &self.analysis else { return Ok(None) };
        Judge::new(Analysis::open(path, &self.engine.wishes())?, self.calibration.as_deref(), predicts, progress)
            .map(Some)
    }

    /// As the keys of a config's `[regan]`.
    pub fn assignments(&self) -> Vec<Assignment> {
        let Self { analysis, calibration, engine: EngineOptions { engine, depth, timeout } } = self;
        let path = |key, path: &Option<PathBuf>| Some(Assignment::new(key, &*path.as_ref()?.to_string_lossy()));
        let paths =
            [path("regan.analysis", analysis), path("regan.calibration", calibration), path("regan.engine", engine)];
        let numbers = [
            depth.map(|depth| Assignment::new("regan.depth", depth)),
            timeout.map(|limit| Assignment::new("regan.timeout", limit)),
        ];
        paths.into_iter().chain(numbers).flatten().collect()
    }
}
