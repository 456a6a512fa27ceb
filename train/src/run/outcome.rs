//! Carrying out a launch, as one run or as a grid.

use playlike_core::progress::Progress;
use playlike_engine::device::Compute;
use playlike_eval::{GridResults, Results};
use serde::Serialize;

use super::{Grid, Launch, Run};
use crate::TrainError;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Outcome {
    Run(Results),
    Grid(GridResults),
}

impl Launch {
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
