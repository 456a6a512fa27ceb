use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use indicatif::HumanCount;
use playlike_data::progress::Progress;
use playlike_train::evaluate::Evaluation;

use super::Output;
use crate::games::GamesOptions;
use crate::options::require_apart;
use crate::playing::PlayingOptions;

#[derive(Args)]
pub struct Eval {
    #[command(flatten)]
    games: GamesOptions,
    #[command(flatten)]
    playing: PlayingOptions,
    /// Score only this player's moves [default: both sides']
    #[arg(long, value_name = "NAME")]
    player: Option<String>,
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
            require_apart(out, self.playing.files())?;
        }
        let mimic = self.playing.load()?;
        let player = mimic.player.as_ref().map(|player| &player.about);
        if let Some(name) = player.map(|player| &player.name).filter(|_| self.player.is_none()) {
            tracing::warn!("everyone's moves are scored as if {name:?} had made them; `--player` picks whose");
        }
        let fitted_to = player.map_or(&[][..], |player| &player.games);
        let evaluation = Evaluation::new(&mimic, fitted_to, self.predictions.as_deref())?;
        let metrics = evaluation.run(&games, self.player.as_deref(), self.last, progress)?;
        let (positions, top1) = (HumanCount(metrics.positions), 100.0 * metrics.top1);
        Output::new(metrics, format!("{positions} positions: top-1 {top1:.2}%, perplexity {:.3}", metrics.perplexity))
    }
}
