//! The arguments that choose an engine, and its analysis.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use playlike_chess::DEEPEST_ANALYSIS;
use playlike_core::progress::Progress;
use playlike_model::PlayerFile;
use playlike_regan::analysis::{Analysis, BuiltInSearch, Engine, LiveEngine, Wishes};
use playlike_regan::{Judge, ReganError, Valuer};
use playlike_train::config::Assignment;
use playlike_train::engine_choice::{engine_for, suits};

const TIMEOUT_IN_PLAY: u32 = 5;
const LIMITS_ALONE: &str = "--depth and --timeout are an engine's, and none is in use; add `--engine stockfish`";

#[derive(Args)]
#[command(next_help_heading = "Analysis")]
pub struct EngineOptions {
    /// A UCI engine, to value every legal move. Where one is needed, it is `stockfish` on PATH or in /usr/games
    #[arg(long, value_name = "PATH")]
    engine: Option<PathBuf>,
    /// How deep to search [default: the analysis's or the player file's own, or 6]
    #[arg(long, value_name = "D", value_parser = value_parser!(u8).range(1..=DEEPEST_ANALYSIS as i64))]
    depth: Option<u8>,
    /// Seconds for one position, after which the engine counts as hung [default: 600, or 5 in `uci`]
    #[arg(long, value_name = "S", value_parser = value_parser!(u32).range(1..))]
    timeout: Option<u32>,
    #[arg(skip)]
    is_in_play: bool,
}

impl EngineOptions {
    /// The one that `--engine` names, or that `player` was fitted with.
    pub fn start_for(&self, player: Option<&PlayerFile>) -> Result<Option<LiveEngine>> {
        let engine = engine_for(player, &self.wishes())?;
        ensure!(engine.is_some() || !self.has_limits(), "{LIMITS_ALONE}");
        Ok(engine)
    }

    /// For a game, in which a clock runs.
    pub fn in_play(&self, engine: Option<PathBuf>) -> Self {
        Self { engine, is_in_play: true, ..*self }
    }

    pub fn require_unused(&self) -> Result<()> {
        ensure!(
            self.engine.is_none() && !self.has_limits(),
            "--no-engine leaves --engine, --depth and --timeout no use; drop one"
        );
        Ok(())
    }

    fn has_limits(&self) -> bool {
        self.depth.is_some() || self.timeout.is_some()
    }

    pub fn wishes(&self) -> Wishes {
        let usual = if self.is_in_play { TIMEOUT_IN_PLAY } else { Engine::TIMEOUT_SECONDS };
        let timeout = Duration::from_secs(self.timeout.unwrap_or(usual).into());
        let engine = Engine { program: self.engine.clone(), timeout };
        Wishes { engine, depth: self.depth.map(usize::from), ..Wishes::default() }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Analysis")]
pub struct ValueOptions {
    /// Predict without an engine, although the player file was fitted with one
    #[arg(long)]
    pub no_engine: bool,
    /// Give the probabilities that `uci` draws its moves by. With no engine, the built-in search corrects them
    #[arg(long)]
    pub drawn: bool,
}

impl ValueOptions {
    /// `engine` is called unless it was declined.
    pub fn valuer<'a>(
        &self,
        engine: impl FnOnce() -> Result<Option<Box<dyn Valuer + 'a>>>,
    ) -> Result<Option<Box<dyn Valuer + 'a>>> {
        let engine = if self.no_engine { None } else { engine()? };
        Ok(engine.or(self.drawn.then(|| Box::new(BuiltInSearch::default()) as _)))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Analysis")]
pub struct JudgeOptions {
    /// Also judge by Regan's statistics, with the engine's values that this file has or is given
    #[arg(long, value_name = "FILE")]
    analysis: Option<PathBuf>,
    /// From `regan fit --by-rating` [default: a built-in one, for Stockfish 15.1 or 17.1 at depth 6]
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

    /// Fails if an engine is described although nothing is judged.
    pub fn require_engine_unused(&self) -> Result<()> {
        if self.analysis.is_some() { Ok(()) } else { self.engine.require_unused() }
    }

    /// The engine for `player`'s predictions. Beside `--analysis`, `--engine` alone names only the judge's.
    pub fn engine_for<'a>(
        &self,
        player: Option<&PlayerFile>,
        judge: Option<&'a Judge>,
        is_in_play: bool,
    ) -> Result<Option<Box<dyn Valuer + 'a>>> {
        Ok(match (player.and_then(|player| player.engine.as_ref()), judge) {
            (None, Some(_)) => {
                if self.engine.engine.is_some() {
                    tracing::info!(
                        "note: beside --analysis, --engine only judges; `adapt --engine` makes a player predict with it"
                    );
                }
                None
            }
            // An analysis holds no second opinions.
            (Some(fit), Some(judge)) if !is_in_play && suits(fit, &judge.analysis_settings()) => Some(Box::new(judge)),
            _ => self.engine.start_for(player)?.map(|engine| Box::new(engine.cached()) as _),
        })
    }

    /// As the keys of a config.
    pub fn assignments(&self) -> Vec<Assignment> {
        let Self { analysis, calibration, engine: EngineOptions { engine, depth, timeout, .. } } = self;
        let path = |key, path: &Option<PathBuf>| Some(Assignment::new(key, &*path.as_ref()?.to_string_lossy()));
        let paths =
            [path("regan.analysis", analysis), path("regan.calibration", calibration), path("regan.engine", engine)];
        let numbers = [
            depth.map(|depth| Assignment::new("regan.depth", depth)),
            timeout.map(|limit| Assignment::new("regan.timeout", limit)),
        ];
        let row = (engine.is_some() && analysis.is_none()).then(|| Assignment::new("sweep.engine", true));
        paths.into_iter().chain(numbers).chain([row]).flatten().collect()
    }
}
