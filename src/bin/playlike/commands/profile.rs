use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use playlike_core::output::write_output;
use playlike_core::progress::Progress;
use playlike_model::PlayerFile;
use playlike_report::profile_report;
use playlike_train::outputs::FileKind;
use playlike_train::profile::profile;
use serde_json::json;

use super::Output;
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
    /// How many positions to learn from [default: all but the latest quarter, up to 20000]
    #[arg(long, value_name = "M")]
    positions: Option<NonZeroUsize>,
    /// The page to write [default: NAME.html]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    force: ForceOption,
}

impl Profile {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        let check = |out: &Path| self.force.check(out, FileKind::Page, &self.model.model);
        self.out.as_deref().map_or(Ok(()), check)?;
        let model = self.model.load_for(None)?;
        model.adaptable()?;
        let games = self.games.open(progress)?;
        let history = self.player.history(&self.games, &games, progress)?;
        let by_name =
            || Path::new(&PlayerFile::file_name(self.player.typed().unwrap_or(history.name()))).with_extension("html");
        let out = self.out.clone().unwrap_or_else(by_name);
        games.require_apart_from(&out)?;
        check(&out)?;
        let found = profile(&*model, history, self.positions)?;
        write_output(&out, profile_report(&found).as_bytes())?;
        let report = out.to_string_lossy();
        let json = json!({ "name": found.name, "positions": found.positions, "phases": found.gains, "report": report });
        Output::new(json, format!("The profile of {} is in {report}", found.name))
    }
}
