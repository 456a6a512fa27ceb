use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use playlike_chess::Rating;
use playlike_core::progress::Progress;
use playlike_regan::{CAUTION, ZTest};
use serde_json::json;

use super::turns::TurnOptions;
use crate::commands::Output;
use crate::tables::projections;

#[derive(Args)]
pub struct Test {
    /// From `regan fit --by-rating` [default: a built-in one, for Stockfish 15.1 or 17.1 at depth 6]
    #[arg(long, value_name = "FILE")]
    calibration: Option<PathBuf>,
    /// The player's rating after these games [default: that in their last one]
    #[arg(long, value_name = "R", value_parser = crate::positions::rating())]
    rating: Option<u16>,
    #[command(flatten)]
    turns: TurnOptions,
}

impl Test {
    pub fn run(mut self, progress: &dyn Progress) -> Result<Output> {
        self.turns.is_of_one = true;
        let (sample, calibration) = self.turns.calibrated(self.calibration.as_deref(), progress)?;
        let test = ZTest::of(&sample.turns()?, self.rating.map(Rating), &calibration);
        let ZTest { player, rating: Rating(rating), games, turns, statistics, notes, .. } = &test;
        let text = format!(
            "One player was tested: {player}, at a rating of {rating}, on {turns} turns of {games} games\n\n{}\n\n\
             A positive z means stronger play than projected. Go by the adjusted one.\n{}\n{CAUTION}",
            projections(statistics),
            String::from_iter(notes.iter().map(|note| format!("{note}\n")))
        );
        Ok(Output::new(&test, text)?.with(json!({ "players_tested": 1, "caution": CAUTION })))
    }
}
