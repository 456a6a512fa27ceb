//! The arguments that choose a model, and whom it plays as.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use playlike_encoding::Predictor;
use playlike_model::{Frozen, Player, PlayerFile, WithHabits};
use playlike_train::models::{self, AnyModel};

use crate::options::DeviceOption;

#[derive(Args)]
pub struct ModelOptions {
    /// starter, maia1-plus, maia1, a model or run folder, a Maia-2 .pt, or a Maia-1 .pb.gz
    #[arg(long, default_value = models::DEFAULT)]
    pub model: PathBuf,
    #[command(flatten)]
    device: DeviceOption,
}

impl ModelOptions {
    pub fn load(&self) -> Result<AnyModel> {
        Ok(AnyModel::load(&self.model, &self.device.open()?.device)?)
    }
}

#[derive(Args)]
pub struct PlayingOptions {
    #[command(flatten)]
    model: ModelOptions,
    /// A player file from `playlike adapt` [default: the population, by rating]
    #[arg(long = "as", value_name = "FILE")]
    player_file: Option<PathBuf>,
}

impl PlayingOptions {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.player_file.iter().chain([&self.model.model])
    }

    pub fn with_predictor<T>(&self, work: impl FnOnce(&dyn Predictor, Option<&PlayerFile>) -> Result<T>) -> Result<T> {
        let model = match self.model.load()? {
            AnyModel::Maia1(maia1) if self.player_file.is_none() => return work(&maia1, None),
            other => other.into_network()?,
        };
        // Positions seldom repeat within one pass, so nothing is cached.
        let frozen = Frozen::new(model, 0);
        match self.player_file.as_ref().map(|path| Player::load(path, frozen.model())).transpose()? {
            Some(Player { about, embedding, habits }) => {
                work(&WithHabits(frozen.predictor(Some(&embedding)), habits.as_ref()), Some(&about))
            }
            None => work(&frozen.predictor(None), None),
        }
    }
}
