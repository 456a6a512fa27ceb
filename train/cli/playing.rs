//! The arguments that choose a model, and whom it plays as.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use playlike_train::models::{self, AnyModel};
use playlike_train::playing::PlayerPolicy;

use crate::options::DeviceOption;

#[derive(Args)]
pub struct ModelOptions {
    /// starter, maia1-plus, maia1, a model or run folder, a Maia-2 .pt, or a Maia-1 .pb.gz
    /// [default: a player file's own built-in model, or starter]
    #[arg(long)]
    pub model: Option<PathBuf>,
    #[command(flatten)]
    pub device: DeviceOption,
}

impl ModelOptions {
    /// What was asked for, or else what suits the player file.
    pub fn name_for(&self, player_file: Option<&Path>) -> Result<PathBuf> {
        Ok(self.model.clone().map_or_else(|| models::default_for(player_file).map(PathBuf::from), Ok)?)
    }

    pub fn load_for(&self, player_file: Option<&Path>) -> Result<AnyModel> {
        Ok(AnyModel::load(&self.name_for(player_file)?, &self.device.open()?.device)?)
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

    pub fn load_model(&self) -> Result<AnyModel> {
        self.model.load_for(self.player_file.as_deref())
    }

    pub fn load(&self) -> Result<PlayerPolicy> {
        Ok(PlayerPolicy::new(self.load_model()?, self.player_file.as_deref())?)
    }
}
