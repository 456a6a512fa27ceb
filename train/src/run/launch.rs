//! What a user asks of a config: where to work, what to reuse, and whether that is one run or a grid.

use std::path::{Path, PathBuf};

use playlike_core::Shard;
use playlike_core::progress::Progress;
use playlike_engine::device::Compute;
use playlike_eval::{GridResults, Results};
use serde::Serialize;

use super::{Grid, Run};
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

#[derive(Serialize)]
#[serde(untagged)]
pub enum Outcome {
    Run(Results),
    Grid(GridResults),
}

impl Launch {
    pub fn folder(&self) -> Result<PathBuf, TrainError> {
        let out = self.out.clone().or(Config::resolve_quietly(&self.layers)?.out);
        Ok(out.unwrap_or_else(|| Path::new("runs").join(self.layers.stem())))
    }

    /// Completes the config's grid if it has one, and else does `work` on its one run.
    pub fn run_or_grid(
        &self,
        compute: &Compute,
        progress: &dyn Progress,
        work: impl FnOnce(&Run) -> Result<Results, TrainError>,
    ) -> Result<Outcome, TrainError> {
        Ok(match Grid::of(self)? {
            Some(grid) => Outcome::Grid(grid.complete(compute, progress)?),
            None => Outcome::Run(work(&Run::open(self, compute, progress)?)?),
        })
    }

    /// Trains whatever is not done, then sweeps.
    pub fn complete(&self, compute: &Compute, progress: &dyn Progress) -> Result<Outcome, TrainError> {
        self.run_or_grid(compute, progress, |run| run.complete())
    }
}
