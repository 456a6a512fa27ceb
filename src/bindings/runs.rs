//! A config's run, as `playlike run` does it.

use std::path::PathBuf;

use playlike_core::Shard;
use playlike_engine::EngineError;
use playlike_engine::device::DeviceChoice;
use playlike_train::config::{Assignment, Layers};
use playlike_train::{Launch, Plan, TrainError};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Failure, Watch, parse};

pub(super) fn assignments(set: Map<String, Value>) -> Result<Vec<Assignment>, Failure> {
    let assignment = |(key, value): (String, Value)| match toml::Value::deserialize(value) {
        Ok(value) => Ok(Assignment::new(&key, value)),
        Err(problem) => Err(Failure::of_settings(format!("`{key}`: {problem}"))),
    };
    set.into_iter().map(assignment).collect()
}

pub fn run(request: &str, watch: &Watch) -> Result<Value, Failure> {
    #[derive(Deserialize)]
    struct Request {
        config: PathBuf,
        out: Option<PathBuf>,
        set: Map<String, Value>,
        device: String,
        from_run: Option<PathBuf>,
        accept: bool,
        dry_run: bool,
        force: bool,
    }
    let Request { config, out, set, device, from_run, accept, dry_run, force } = parse(request)?;
    let layers = Layers::from_file(&config, &assignments(set)?)?;
    let launch = Launch { layers, out, from: from_run, accept, shard: Shard::default() };
    let compute = DeviceChoice::open_named(&device)?;
    if dry_run {
        return Ok(json!(Plan::new(&launch, force, &compute, watch)?));
    }
    launch.make_room(force)?;
    let outcome = launch.complete(&compute, watch).inspect_err(|error| {
        // The caller raises its own exception, and would not learn that nothing is lost.
        if let TrainError::Engine(stopped @ EngineError::Stopped { .. }) = error {
            tracing::warn!("{stopped}");
        }
    })?;
    Ok(json!(outcome))
}
