//! Language models by name, kept in playlike's home.

use std::error::Error;
use std::io;
use std::path::PathBuf;

use playlike_core::progress::Progress;
use playlike_fetch::{Fetcher, HubModel, Settings};
use playlike_text::Hub;

pub struct Downloads<'a>(pub &'a dyn Progress);

fn downloads() -> io::Result<PathBuf> {
    Ok(playlike_core::home()?.join("hub"))
}

impl Hub for Downloads<'_> {
    fn folder(&self, model: &str) -> Result<PathBuf, Box<dyn Error + Send + Sync>> {
        Ok(model.parse::<HubModel>()?.folder_in(&downloads()?))
    }

    fn fetch(&self, model: &str, file: &str) -> Result<bool, Box<dyn Error + Send + Sync>> {
        Ok(Fetcher::new(Settings::from_environment(), downloads()?, None, self.0).hub_file(&model.parse()?, file)?)
    }
}
