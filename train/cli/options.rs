//! Arguments that several commands share.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use playlike_data::{Filter, Games, Speed};
use playlike_model::{Embedding, Model, PlayerFile};
use playlike_train::config::{Assignment, Layers};
use playlike_train::device::{Compute, DeviceChoice};

#[derive(Args)]
pub struct DeviceOption {
    /// auto, cpu, cuda, cuda:N or wgpu
    #[arg(long, default_value_t)]
    device: DeviceChoice,
}

impl DeviceOption {
    pub fn open(&self) -> Result<Compute> {
        let compute = self.device.open()?;
        tracing::info!("device: {compute}");
        Ok(compute)
    }
}

#[derive(Args)]
pub struct GamesOptions {
    /// PGN files (plain, .zst, .gz, .bz2, or - for stdin), folders of them, or a dataset
    #[arg(required = true, value_name = "GAMES")]
    games: Vec<PathBuf>,
    /// default, paper or maia2 [default: a dataset's own, or `default`]
    #[arg(long)]
    filter: Option<Filter>,
    /// Keep only these, of ultrabullet, bullet, blitz, rapid, classical and correspondence
    #[arg(long, value_delimiter = ',', value_name = "SPEEDS")]
    speed: Vec<Speed>,
}

impl GamesOptions {
    pub fn open(&self) -> Result<Games> {
        Ok(Games::open(&self.games, self.filter, &self.speed)?)
    }
}

/// Everything about a run but its config file.
#[derive(Args)]
pub struct RunOptions {
    /// Change a setting, as in --set population.steps=100
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<Assignment>,
    /// The run folder [default: runs/ and the config's name]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub device: DeviceOption,
}

#[derive(Args)]
pub struct ConfigOptions {
    /// A TOML file, such as configs/small.toml
    config: PathBuf,
    #[command(flatten)]
    pub run: RunOptions,
}

impl ConfigOptions {
    pub fn layers(&self) -> Result<Layers> {
        Ok(Layers::from_file(&self.config, &self.run.set)?)
    }
}

#[derive(Args)]
pub struct ModelOptions {
    /// A model folder, a run folder, or a Maia-2 .pt file
    #[arg(long)]
    model: PathBuf,
    #[command(flatten)]
    device: DeviceOption,
}

impl ModelOptions {
    pub fn load(&self) -> Result<Model> {
        Ok(Model::load(&self.model, &self.device.open()?.device)?)
    }
}

#[derive(Args)]
pub struct PlayAs {
    /// A player file from `playlike adapt` [default: the population, by rating]
    #[arg(long = "as", value_name = "FILE")]
    player_file: Option<PathBuf>,
}

impl PlayAs {
    pub fn load(&self, model: &Model) -> Result<(Option<PlayerFile>, Option<Embedding>)> {
        Ok(self.player_file.as_ref().map(|path| PlayerFile::load(path, model)).transpose()?.unzip())
    }
}
