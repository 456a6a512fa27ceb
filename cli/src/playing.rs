//! The arguments that choose a model, and whom it plays as.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use playlike_chess::{Clock, TimeControl, Timing};
use playlike_model::{ChessModel, MoveModel};
use playlike_train::models;
use playlike_train::playing::PlayerPolicy;

use crate::options::DeviceOption;

#[derive(Args)]
pub struct ModelOptions {
    /// starter, maia1-plus, maia1, maia3-5m and its larger sizes, a model or run folder, a Maia-2 or Maia-3 .pt, or a Maia-1 .pb.gz
    /// [default: a player file's own built-in model, or starter]
    #[arg(long)]
    pub model: Option<PathBuf>,
    /// For a model that reads clocks: the time control, in seconds, of games and positions that come without one
    #[arg(long, value_name = "BASE+INCREMENT")]
    time_control: Option<TimeControl>,
    /// For such a model: the mover's time left, in positions that come without it
    #[arg(long, value_name = "SECONDS")]
    clock: Option<Clock>,
    #[command(flatten)]
    pub device: DeviceOption,
}

impl ModelOptions {
    pub fn timing(&self) -> Timing {
        Timing { time_control: self.time_control, clock: self.clock }
    }

    /// What was asked for, or else what suits the player file.
    pub fn name_for(&self, player_file: Option<&Path>) -> Result<PathBuf> {
        Ok(models::name_for(self.model.as_deref(), player_file)?)
    }

    pub fn load_for(&self, player_file: Option<&Path>) -> Result<Box<dyn MoveModel>> {
        Ok(models::load(&self.name_for(player_file)?, self.timing(), &self.device.open()?.device)?)
    }
}

#[derive(Args)]
pub struct PlayingOptions {
    #[command(flatten)]
    pub model: ModelOptions,
    /// A player file from `playlike adapt` [default: the population, by rating]
    #[arg(long = "as", value_name = "FILE")]
    pub player_file: Option<PathBuf>,
}

impl PlayingOptions {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.player_file.iter().chain(&self.model.model)
    }

    pub fn load_network(&self) -> Result<ChessModel> {
        Ok(models::load_network(&self.model.name_for(self.player_file.as_deref())?, &self.model.device.open()?.device)?)
    }

    pub fn load(&self) -> Result<PlayerPolicy> {
        Ok(PlayerPolicy::new(self.model.load_for(self.player_file.as_deref())?, self.player_file.as_deref())?)
    }
}
