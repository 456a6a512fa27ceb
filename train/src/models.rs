//! What a user may give as a model: a built-in name, or a path.

use std::path::Path;

use burn::tensor::Device;
use playlike_chess::Timing;
use playlike_model::backbone::registry::open_pretrained;
use playlike_model::{Adaptable, ChessModel, FittedPlayer, Frozen, ModelError, MoveModel, PlayerFile};

use crate::TrainError;

pub const DEFAULT: &str = "starter";

struct BuiltIn {
    name: &'static str,
    /// As [`ChessModel::checksum`] gives it. It is written here so that it is known without Maia-1 being installed.
    checksum: &'static str,
    config: &'static [u8],
    weights: &'static [u8],
}

macro_rules! built_in {
    ($name:literal, $checksum:literal) => {
        BuiltIn {
            name: $name,
            checksum: $checksum,
            config: include_bytes!(concat!("../../checkpoints/", $name, "/config.json")),
            weights: include_bytes!(concat!("../../checkpoints/", $name, "/model.safetensors")),
        }
    };
}

static BUILT_IN: [BuiltIn; 2] = [
    built_in!("starter", "a1574f0cad780350aae74b49dd24ecc2bd62a32d4760362344ca61cf64f1d764"),
    built_in!("maia1-plus", "559ac86b8cde252ec7cc3c5fc3d6fa8d5b8d7fb091a0b954cb6998170e1e49c0"),
];

pub fn built_in_name(checksum: &str) -> Option<&'static str> {
    BUILT_IN.iter().find(|model| model.checksum == checksum).map(|model| model.name)
}

/// The model to use where none is asked for: the built-in one that a player file was fitted to, or else the default.
pub fn default_for(player_file: Option<&Path>) -> Result<&'static str, TrainError> {
    // A pipe could not be read again.
    let player = player_file.filter(|path| path.is_file()).map(PlayerFile::read).transpose()?;
    Ok(player.and_then(|player| built_in_name(&player.model)).unwrap_or(DEFAULT))
}

/// As [`FittedPlayer::load`]. If the file needs a built-in model, the error names it.
pub fn load_player(path: &Path, model: &dyn Adaptable) -> Result<FittedPlayer, TrainError> {
    FittedPlayer::load(path, model).map_err(|mut error| {
        if let ModelError::OtherModel { needed, fitted_to, .. } = &mut error
            && let Some(name) = built_in_name(fitted_to)
        {
            *needed = format!("`{name}`, with ");
        }
        error.into()
    })
}

/// A built-in name wins over a folder of that name, which `./` before it reaches.
fn built_in(given: &Path) -> Option<&'static BuiltIn> {
    BUILT_IN.iter().find(|model| given.as_os_str().eq_ignore_ascii_case(model.name))
}

fn pretrained(given: &Path, timing: Timing, device: &Device) -> Result<Option<Box<dyn MoveModel>>, ModelError> {
    if built_in(given).is_some() { Ok(None) } else { open_pretrained(given, timing, device) }
}

fn network(given: &Path, device: &Device) -> Result<ChessModel, ModelError> {
    match built_in(given) {
        Some(BuiltIn { config, weights, .. }) => ChessModel::from_bytes(given, config, weights, device),
        None => ChessModel::load(given, device),
    }
}

/// Any model, ready to predict. It caches nothing, since positions seldom repeat within one pass.
pub fn load(given: &Path, timing: Timing, device: &Device) -> Result<Box<dyn MoveModel>, TrainError> {
    match pretrained(given, timing, device)? {
        Some(model) => Ok(model),
        None => {
            if timing.time_control.is_some() {
                tracing::warn!("`--time-control` is not used: a model that was trained here goes by its own config");
            }
            Ok(Box::new(Frozen::new(network(given, device)?, 0)))
        }
    }
}

/// A model whose weights are to be trained on, or written.
pub fn load_network(given: &Path, device: &Device) -> Result<ChessModel, TrainError> {
    let Some(model) = pretrained(given, Timing::default(), device)? else { return Ok(network(given, device)?) };
    model.adaptable()?;
    Err(TrainError::Pretrained(given.into()))
}

/// For reading and writing, where nothing is computed.
pub fn load_on_cpu(given: &Path) -> Result<ChessModel, TrainError> {
    load_network(given, &Device::flex())
}
