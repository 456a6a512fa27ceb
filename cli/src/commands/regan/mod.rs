//! `playlike regan`, with one file for each of its commands.

mod analyse;
mod diagnose;
mod fit;
mod ipr;
mod screen;
mod test;
mod turns;

use anyhow::Result;
use clap::Subcommand;
use playlike_core::progress::Progress;

use super::Output;

#[derive(Subcommand)]
pub enum Regan {
    /// Have an engine value every legal move of some games, at every depth
    Analyse(analyse::Analyse),
    /// Fit the model to some games, or calibrate it to ratings
    Fit(fit::Fit),
    /// Give the Intrinsic Performance Rating of a player, or of an event and its players
    Ipr(ipr::Ipr),
    /// Compare a player's moves with the projection for their rating, as z-scores
    Test(test::Test),
    /// List the players of an event by Raw Outlier Index
    Screen(screen::Screen),
    /// Write a page of Regan's diagnostics, with his findings beside these games'
    Diagnose(diagnose::Diagnose),
}

impl Regan {
    pub fn run(self, progress: &dyn Progress) -> Result<Output> {
        match self {
            Self::Analyse(command) => command.run(progress),
            Self::Fit(command) => command.run(progress),
            Self::Ipr(command) => command.run(progress),
            Self::Test(command) => command.run(progress),
            Self::Screen(command) => command.run(progress),
            Self::Diagnose(command) => command.run(progress),
        }
    }
}
