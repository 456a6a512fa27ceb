//! The rows of a sweep that other people's models give.

use std::collections::BTreeMap;
use std::path::Path;

use burn::tensor::Device;
use playlike_eval::Method;
use playlike_model::backbone::maia1::{Ensemble, Maia1Settings};
use playlike_model::backbone::maia3::Maia3;
use playlike_model::{Architecture, ModelError, MoveModel};

use crate::config::{Config, Layers};
use crate::{TrainError, models};

pub type Baselines = BTreeMap<Method, Box<dyn MoveModel>>;

/// `trained` is the architecture of the run's own model, once that is known.
pub fn open(
    layers: &Layers,
    Config { sweep, model, .. }: &Config,
    trained: Option<&Architecture>,
    device: &Device,
) -> Result<Baselines, TrainError> {
    let (rows, mut baselines) = (sweep.rows(), Baselines::new());
    for (method, given) in [(Method::Maia1, None), (Method::Maia1Blend, None), (Method::Maia3, sweep.maia3.as_deref())]
    {
        if !rows.contains(&method) {
            continue;
        }
        if let Some(other) = given.filter(|&given| !Maia3::is_at(given)) {
            let problem =
                format!("{} is no Maia-3 network; give `maia3-5m` or another size, or its .pt file", other.display());
            return Err(layers.error("sweep.maia3", problem).into());
        }
        let opened = match method {
            Method::Maia1Blend => blend(trained.or(model.as_ref()), device),
            _ => {
                models::load(given.unwrap_or(Path::new(&method.to_string())), sweep.timing.unwrap_or_default(), device)
            }
        };
        match opened {
            Ok(model) => drop(baselines.insert(method, model)),
            Err(problem) if given.is_some() => return Err(layers.error(&format!("sweep.{method}"), problem).into()),
            Err(TrainError::Model(ModelError::NotInstalled { .. })) if rows.len() > 1 => {}
            Err(problem) => return Err(problem),
        }
    }
    Ok(baselines)
}

/// The ensemble of `[model.maia1]`. Under a model, it keeps that one's look-ahead, and so shares its cache.
fn blend(architecture: Option<&Architecture>, device: &Device) -> Result<Box<dyn MoveModel>, TrainError> {
    let settings = architecture.map(|each| each.maia1.clone()).unwrap_or_default();
    let is_the_backbone = architecture.is_some_and(|each| each.tower.kind.0.name == "maia1");
    let settings = if is_the_backbone { settings } else { Maia1Settings { look_ahead: 0, ..settings } };
    Ok(Box::new(Ensemble::installed(&settings, device)?))
}
