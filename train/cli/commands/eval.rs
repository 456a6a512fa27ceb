use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use indicatif::HumanCount;
use playlike_data::progress::Progress;
use playlike_model::Frozen;
use playlike_train::evaluate::Evaluation;

use super::Output;
use crate::games::GamesOptions;
use crate::options::{ModelOptions, PlayAs, require_apart};

#[derive(Args)]
pub struct Eval {
    #[command(flatten)]
    games: GamesOptions,
    #[command(flatten)]
    model: ModelOptions,
    /// Score only this player's moves [default: both sides']
    #[arg(long, value_name = "NAME")]
    player: Option<String>,
    #[command(flatten)]
    play_as: PlayAs,
    /// Score only the last N positions, by date
    #[arg(long, value_name = "N")]
    last: Option<NonZeroUsize>,
    /// Write a CSV line for each position
    #[arg(long, value_name = "FILE")]
    predictions: Option<PathBuf>,
}

impl Eval {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        let games = self.games.open(progress)?;
        if let Some(out) = &self.predictions {
            games.require_apart_from(out)?;
            require_apart(out, self.play_as.player_file.iter().chain([&self.model.model]))?;
        }
        // Positions seldom repeat within one pass, so nothing is cached.
        let frozen = Frozen::new(self.model.load()?, 0);
        let (player, embedding) = self.play_as.load(frozen.model())?;
        if let Some(player) = player.as_ref().filter(|_| self.player.is_none()) {
            tracing::warn!("everyone's moves are scored as if {:?} had made them; `--player` picks whose", player.name);
        }
        let predictor = frozen.predictor(embedding.as_ref());
        let fitted_to = player.map(|player| player.games).unwrap_or_default();
        let evaluation = Evaluation::new(&predictor, &fitted_to, self.predictions.as_deref())?;
        let metrics = evaluation.run(&games, self.player.as_deref(), self.last, progress)?;
        let (positions, top1) = (HumanCount(metrics.positions), 100.0 * metrics.top1);
        Output::new(metrics, format!("{positions} positions: top-1 {top1:.2}%, perplexity {:.3}", metrics.perplexity))
    }
}
