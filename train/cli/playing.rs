//! The arguments that choose a model, and whom it plays as.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use playlike_train::models::{self, AnyModel};
use playlike_train::playing::Mimic;

use crate::options::DeviceOption;

#[derive(Args)]
pub struct ModelOptions {
    /// starter, maia1-plus, maia1, a model or run folder, a Maia-2 .pt, or a Maia-1 .pb.gz
    #[arg(long, default_value = models::DEFAULT)]
    pub model: PathBuf,
    #[command(flatten)]
    pub device: DeviceOption,
}

impl ModelOptions {
    pub fn load(&self) -> Result<AnyModel> {
        Ok(AnyModel::load(&self.model, &self.device.open()?.device)?)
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
        self.player_file.iter().chain([&self.model.model])
    }

    pub fn load(&self) -> Result<Mimic> {
        Ok(Mimic::new(self.model.load()?, self.player_file.as_deref())?)
    }
}
