use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use playlike_core::progress::Progress;
use playlike_data::Window;
use playlike_train::config::Config;
use playlike_train::identify::{Match, among_players, among_prototypes, player_files};
use playlike_train::personalise::Personaliser;
use serde_json::json;

use super::Output;
use crate::games::{GamesOptions, PlayerOption};
use crate::playing::ModelOptions;
use crate::tables::table;

const CANDIDATES_SHOWN: usize = 10;

#[derive(Args)]
pub struct Identify {
    #[command(flatten)]
    games: GamesOptions,
    #[command(flatten)]
    player: PlayerOption,
    /// Player files from `playlike adapt`, or folders of them [default: the model's prototypes]
    #[arg(long, value_name = "FILE", num_args = 1..)]
    among: Vec<PathBuf>,
    #[command(flatten)]
    model: ModelOptions,
    /// How many of the latest positions to go by
    #[arg(long, value_name = "N", default_value = "2000")]
    last: NonZeroUsize,
    /// Leave out the first ten plies of those games. The prototypes' matcher always does
    #[arg(long)]
    no_openings: bool,
}

impl Identify {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        let model = self.model.load_for(player_files(&self.among)?.first().map(PathBuf::as_path))?;
        let model = model.adaptable()?;
        model.resize_cache(Config::for_model(model, &[])?.cache_bytes());
        let mut history = self.player.history(&self.games, &self.games.open(progress)?, progress)?;
        Personaliser::hold_out(&mut history, 0)?;
        let decisions = history.decisions(Window::Recent, self.last.get());
        let openings = if self.no_openings { Vec::new() } else { history.openings_before(&decisions) };
        let candidates = match self.among[..] {
            [] => among_prototypes(model, &decisions)?,
            _ => among_players(model, &self.among, [&openings, &decisions], progress)?,
        };
        if let Some(file) = candidates[0].file.as_ref().filter(|file| file.shared_games > 0) {
            let (path, games) = (&file.path, file.shared_games);
            tracing::warn!("{path} was fitted to {games} of these games, which may flatter it; see `adapt --hold-out`");
        }

        let line = |each: &Match| vec![each.name.clone(), format!("{:.1}%", 100.0 * each.probability)];
        let text = format!(
            "{}\n\nFrom {} positions, among {} candidates. These shares assume that the player is one of them, and are too sure.",
            table(["candidate", "probability"], candidates.iter().take(CANDIDATES_SHOWN).map(line)),
            decisions.len(),
            candidates.len()
        );
        Output::new(json!({ "positions": decisions.len(), "candidates": candidates }), text)
    }
}
