//! The steps before the network.

use std::hint::black_box;

use playlike_core::batches::Cursor;
use playlike_core::progress::Silent;
use playlike_data::Summary;

use super::{Bench, Step, Timing};
use crate::TrainError;
use crate::config::Config;
use crate::stages::Inputs;

impl Bench<'_> {
    /// From the files to a finished dataset.
    pub(super) fn prepare(&self) -> Result<Timing, TrainError> {
        let mut summary = Summary::default();
        let timing = self.measure(Step::Prepare, "positions", || {
            summary = self.games().prepare(self.workload.folder()?.path(), &Silent)?.summary().clone();
            Ok(summary.positions as usize)
        })?;
        let games_per_second = timing.rate * summary.games_read as f64 / summary.positions as f64;
        Ok(timing
            .with("games_per_second", games_per_second)
            .with("games", summary.games_read)
            .with("positions", summary.positions))
    }

    /// From the dataset to what the network and its losses take. Every epoch reads the dataset again.
    pub(super) fn batches(&self, config: &Config) -> Result<Timing, TrainError> {
        let (size, architecture) = (config.population.batch_size, config.model.clone().unwrap_or_default());
        let mut batches = self.workload.stream(config)?.batches(size, Cursor::default());
        let timing = self.measure(Step::Batches, "positions", || {
            let batch = batches.next().expect("batches are endless")?;
            black_box(Inputs::new(&batch.examples, &architecture, config.population.loss, &self.compute.device));
            Ok(size.get())
        })?;
        Ok(timing.with("batch_size", size.get()))
    }
}
