use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use playlike_data::progress::Progress;
use playlike_encoding::stored::write_whole;
use playlike_model::{Frozen, PlayerFile};
use playlike_report::profile_report;
use playlike_train::config::Config;
use playlike_train::profile::profile;
use serde_json::json;

use super::Output;
use crate::games::GamesOptions;
use crate::options::require_apart;
use crate::playing::ModelOptions;

#[derive(Args)]
pub struct Profile {
    #[command(flatten)]
    games: GamesOptions,
    /// Whom to describe; letter case is ignored
    #[arg(long, value_name = "NAME")]
    player: String,
    #[command(flatten)]
    model: ModelOptions,
    /// How many positions to learn from [default: all but the latest quarter, up to 20000]
    #[arg(long, value_name = "M")]
    positions: Option<NonZeroUsize>,
    /// The page to write [default: NAME.html]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Profile {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        let out = self.out.unwrap_or_else(|| Path::new(&PlayerFile::file_name(&self.player)).with_extension("html"));
        require_apart(&out, [&self.model.model])?;
        let model = self.model.load()?.into_network()?;
        let games = self.games.open(progress)?;
        games.require_apart_from(&out)?;
        let (config, history) =
            (Config::for_model(&model, &[])?, games.histories(&[self.player], progress)?.swap_remove(0));
        let found = profile(&Frozen::new(model, config.cache_bytes()), &config, history, self.positions)?;
        write_whole(&out, profile_report(&found).as_bytes())?;
        let report = out.to_string_lossy();
        let json = json!({ "name": found.name, "positions": found.positions, "phases": found.gains, "report": report });
        Output::new(json, format!("The profile of {} is in {report}", found.name))
    }
}
