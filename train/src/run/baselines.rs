//! The rows of a sweep that other people's models give.

use playlike_model::backbone::maia3::Maia3;
use std::collections::BTreeMap;
use std::path::Path;

use burn::tensor::Device;
use playlike_eval::Method;
use playlike_model::{ModelError, MoveModel};

use crate::config::{Layers, SweepConfig};
use crate::{TrainError, models};

pub type Baselines = BTreeMap<Method, Box<dyn MoveModel>>;

pub fn open(layers: &Layers, sweep: &SweepConfig, device: &Device) -> Result<Baselines, TrainError> {
    let (rows, mut baselines) = (sweep.rows(), Baselines::new());
    for (method, given) in [(Method::Maia1, None), (Method::Maia3, sweep.maia3.as_deref())] {
        if !rows.contains(&method) {
            continue;
        }
        if let Some(other) = given.filter(|&given| !Maia3::is_at(given)) {
            let problem =
                format!("{} is no Maia-3 network; give `maia3-5m` or another size, or its .pt file", other.display());
            return Err(layers.error("sweep.maia3", problem).into());
        }
        match models::load(given.unwrap_or(Path::new(&method.to_string())), sweep.timing.unwrap_or_default(), device) {
            Ok(model) => drop(baselines.insert(method, model)),
            Err(problem) if given.is_some() => return Err(layers.error(&format!("sweep.{method}"), problem).into()),
            Err(TrainError::Model(ModelError::NotInstalled { .. })) if rows.len() > 1 => {}
            Err(problem) => return Err(problem),
        }
    }
    Ok(baselines)
}
