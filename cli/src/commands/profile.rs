use std::num::NonZeroUsize;
use std::path::{Path, PathBuf, absolute};

use anyhow::{Result, ensure};
use clap::Args;
use playlike_chess::Timing;
use playlike_coach::Review;
use playlike_core::output::write_output;
use playlike_core::progress::Progress;
use playlike_model::PlayerFile;
use playlike_regan::ReganError;
use playlike_regan::analysis::{BuiltInSearch, LiveEngine};
use playlike_report::profile_report;
use playlike_train::cached_model::cached;
use playlike_train::models;
use playlike_train::outputs::FileKind;
use playlike_train::profile::profile;
use playlike_train::review::Reviewer;
use serde_json::{Value, json};

use super::Output;
use crate::analysis::EngineOptions;
use crate::games::{GamesOptions, PlayerOption};
use crate::outputs::ForceOption;
use crate::playing::ModelOptions;

#[derive(Args)]
pub struct Profile {
    #[command(flatten)]
    games: GamesOptions,
    #[command(flatten)]
    player: PlayerOption,
    #[command(flatten)]
    model: ModelOptions,
    /// How many positions to learn from [default: all but the latest quarter, up to 4000]
    #[arg(long, value_name = "M")]
    positions: Option<NonZeroUsize>,
    /// The page to write [default: NAME.html]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Also write the positions to practise, as PGN that a Lichess study imports
    #[arg(long, value_name = "FILE")]
    drills: Option<PathBuf>,
    /// How many of the latest games to go through
    #[arg(long, value_name = "N", default_value = "300")]
    review: NonZeroUsize,
    #[command(flatten)]
    force: ForceOption,
    #[command(flatten)]
    engine: EngineOptions,
    /// Use the built-in search, although Stockfish is installed
    #[arg(long, conflicts_with_all = ["engine", "depth", "timeout"], help_heading = "Analysis")]
    no_engine: bool,
}

impl Profile {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        let check = |out: &Path, kind| self.force.check(out, kind, &self.model.model);
        self.out.iter().try_for_each(|out| check(out, FileKind::Page))?;
        self.drills.iter().try_for_each(|out| check(out, FileKind::Drills))?;
        let model = cached(self.model.load_for(None)?, self.model.timing())?;
        let engine = self.start_engine()?;
        let games = self.games.open(progress)?;
        let history = self.player.history(&self.games, &games, progress)?;
        let by_name =
            || Path::new(&PlayerFile::file_name(self.player.typed().unwrap_or(history.name()))).with_extension("html");
        let out = self.out.clone().unwrap_or_else(by_name);
        [&out].into_iter().chain(&self.drills).try_for_each(|out| games.require_apart_from(out))?;
        check(&out, FileKind::Page)?;
        let drills_at = self.drills.as_deref().map(absolute).transpose()?;
        ensure!(drills_at != Some(absolute(&out)?), "--drills and --out name the same file; give each its own");

        let (found, embedding) = profile(&*model, history.clone(), self.positions)?;
        let reference = cached(models::reference()?, Timing::default())?;
        let search = if engine.is_some() { BuiltInSearch::default() } else { BuiltInSearch::cached() };
        let reviewer = Reviewer {
            reference: &*reference,
            engine: engine.as_ref(),
            search: &search,
            most_games: self.review,
            progress,
        };
        let review = reviewer.review(history, (&*model, &embedding))?;
        write_output(&out, profile_report(&found, review.as_ref()).as_bytes())?;
        let report = out.to_string_lossy();
        let json = json!({ "name": found.name, "positions": found.positions, "phases": found.gains, "report": report });
        let mut output = Output::new(json, format!("The profile of {} is in {report}", found.name))?;
        let Some(review) = review else { return Ok(output) };
        if let Some(path) = &self.drills {
            write_output(path, review.drills.pgn.as_bytes())?;
            output.text += &format!(", and {} drills are in {}", review.drills.count, path.display());
            output.json["drills"] = json!({ "count": review.drills.count, "path": path.to_string_lossy() });
        }
        Ok(output.with(to_json(&review)))
    }

    /// Stockfish is used if it is there.
    fn start_engine(&self) -> Result<Option<LiveEngine>> {
        let wishes = self.engine.wishes();
        match (!self.no_engine).then(|| LiveEngine::start(&wishes.engine, wishes.depth)).transpose() {
            Err(missing @ ReganError::NoEngine) if wishes.engine.program.is_none() => {
                tracing::warn!("the profile has only tactical mistakes. For the rest, {missing}");
                Ok(None)
            }
            started => Ok(started?.map(LiveEngine::cached)),
        }
    }
}

fn to_json(Review { games, engine, repertoire, mistakes, errors, time, strength, .. }: &Review) -> Value {
    let strength = strength.as_ref().ok();
    json!({
        "games": games, "engine": engine.as_ref().map(|it| json!({ "name": it.engine, "depth": it.depth })),
        "repertoire": repertoire, "mistakes": mistakes.own, "usual_mistakes": mistakes.usual, "errors": errors,
        "time": time, "ipr": strength.map(|it| &it.performance), "estimate": strength.and_then(|it| it.estimate),
    })
}
