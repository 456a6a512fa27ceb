//! What a user may give as a model: a built-in name, or a path.

use std::path::Path;

use burn::tensor::Device;
use playlike_model::{Maia1, Model};

use crate::TrainError;

pub const DEFAULT: &str = "starter";

macro_rules! built_in {
    ($name:literal) => {
        (
            $name,
            include_bytes!(concat!("../../checkpoints/", $name, "/config.json")),
            include_bytes!(concat!("../../checkpoints/", $name, "/model.safetensors")),
        )
    };
}

/// Each name, with its two files.
static BUILT_IN: [(&str, &[u8], &[u8]); 2] = [built_in!("starter"), built_in!("maia1-plus")];

pub enum AnyModel {
    Network(Box<Model>),
    Maia1(Maia1),
}

impl AnyModel {
    /// A built-in name wins over a folder of that name, which `./` before it reaches.
    pub fn load(given: &Path, device: &Device) -> Result<Self, TrainError> {
        let name = given.to_str().unwrap_or_default().to_lowercase();
        if let Some((_, config, weights)) = BUILT_IN.iter().find(|(each, ..)| *each == name) {
            return Ok(Self::Network(Model::from_bytes(given, config, weights, device)?.into()));
        }
        Ok(match &*name {
            "maia1" => Self::Maia1(Maia1::installed(device)?),
            _ if Maia1::is_at(given) => Self::Maia1(Maia1::load(given, device)?),
            _ => Self::Network(Model::load(given, device)?.into()),
        })
    }

    /// For the uses that need embeddings.
    pub fn into_network(self) -> Result<Model, TrainError> {
        match self {
            Self::Network(model) => Ok(*model),
            Self::Maia1(_) => Err(TrainError::NoEmbeddings),
        }
    }
}

pub(crate) fn load_network(given: &Path, device: &Device) -> Result<Model, TrainError> {
    AnyModel::load(given, device)?.into_network()
}

/// For reading and writing, where nothing is computed.
pub fn load_on_cpu(given: &Path) -> Result<Model, TrainError> {
    load_network(given, &Device::flex())
}
