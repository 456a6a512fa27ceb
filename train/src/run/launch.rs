//! What a user asks of a config: where to work, and what to reuse.

use std::path::{Path, PathBuf};

use playlike_core::Shard;

use crate::TrainError;
use crate::config::{Config, Layers};

#[derive(Clone)]
pub struct Launch {
    pub layers: Layers,
    pub out: Option<PathBuf>,
    /// A run or a grid, whose stages and datasets are reused where the settings agree.
    pub from: Option<PathBuf>,
    /// Whether a stage that was stopped ends at its checkpoint.
    pub accept: bool,
    pub shard: Shard,
}

impl Launch {
    pub fn folder(&self) -> Result<PathBuf, TrainError> {
        let out = self.out.clone().or(Config::resolve_quietly(&self.layers)?.out);
        Ok(out.unwrap_or_else(|| Path::new("runs").join(self.layers.stem())))
    }
}
