//! What a run folder says of the latest work done in it.

use playlike_core::stored::{Format, write_whole};
use playlike_data::dataset::Dataset;
use serde_json::{Map, json};

use super::Run;
use super::data::{Datasets, ROLES};
use crate::TrainError;

const FORMAT: Format = Format { name: "playlike-run", version: 1 };

impl Run<'_> {
    /// Called once work is about to start, so that a refused config replaces nothing.
    pub(super) fn record(&self) -> Result<(), TrainError> {
        if !self.ranks.is_leader() {
            return Ok(());
        }
        let (version, Datasets { population, prototypes, test }) = (env!("CARGO_PKG_VERSION"), &self.datasets);
        let header = format!("# Resolved by playlike {version}, for {}.\n", self.compute);
        write_whole(&self.folder.join("config.resolved.toml"), (header + &self.config.to_toml()).as_bytes())?;

        let describe = |dataset: &Dataset| {
            let files =
                Vec::from_iter(dataset.source_files().map(|(path, sum)| json!({ "path": path, "sha256": sum })));
            json!({ "checksum": dataset.checksum(), "games": dataset.summary().games_kept, "files": files })
        };
        let data =
            Map::from_iter(ROLES.map(String::from).into_iter().zip([population, prototypes, test].map(describe)));
        let (device, ranks) = (self.compute.to_string(), self.ranks.part.count());
        let record =
            json!({ "version": version, "device": device, "ranks": ranks, "seed": self.config.seed, "data": data });
        Ok(FORMAT.write(&self.folder.join("run.json"), &record)?)
    }
}
