//! What a user may give as a model: a built-in name, or a path.

use std::path::{Path, PathBuf};

use burn::tensor::Device;
use playlike_chess::Timing;
use playlike_model::backbone::maia1::Maia1;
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

impl BuiltIn {
    /// Whether its first version stands in for it here.
    fn must_fall_back(&self) -> bool {
        self.name == "maia1-plus" && Maia1::lacks_only_the_strongest()
    }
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

/// A released one stays, under its name and `-vN`, for the player files that were fitted to it.
static BUILT_IN: [BuiltIn; 4] = [
    built_in!("starter", "8b4a9dceddfe6691d9330101ae4bc59cc01f3291273165ccd04575abc9b8111f"),
    built_in!("maia1-plus", "f149ead10ad96c1080ccbd2205e55014f7334b0bbca6971e0fccf53540def08e"),
    built_in!("starter-v1", "a1574f0cad780350aae74b49dd24ecc2bd62a32d4760362344ca61cf64f1d764"),
    built_in!("maia1-plus-v1", "559ac86b8cde252ec7cc3c5fc3d6fa8d5b8d7fb091a0b954cb6998170e1e49c0"),
];

pub fn built_in_name(checksum: &str) -> Option<&'static str> {
    BUILT_IN.iter().find(|model| model.checksum == checksum).map(|model| model.name)
}

/// The earlier version of the built-in model `given` that has this checksum, if there is one.
pub fn earlier_version(given: &Path, checksum: &str) -> Option<&'static str> {
    let versions = format!("{}-v", built_in(given)?.name);
    built_in_name(checksum).filter(|name| name.starts_with(&versions))
}

/// The model to load. A built-in name means the version that the player file was fitted to. With none given, it is
/// the player file's own built-in model, or else the default.
pub fn name_for(given: Option<&Path>, player_file: Option<&Path>) -> Result<PathBuf, TrainError> {
    // A pipe could not be read again.
    let player_file = player_file.filter(|path| path.is_file() && given.is_none_or(|given| built_in(given).is_some()));
    let checksum = player_file.map(PlayerFile::read).transpose()?.map(|player| player.model).unwrap_or_default();
    let name = match given {
        Some(given) => earlier_version(given, &checksum).map_or(given, Path::new),
        None => Path::new(built_in_name(&checksum).unwrap_or(DEFAULT)),
    };
    if built_in(name).is_some_and(|model| model.checksum == checksum && model.must_fall_back()) {
        return Err(TrainError::NeedsMaia2200);
    }
    Ok(name.into())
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
    let mut given = given;
    if built_in(given).is_some_and(BuiltIn::must_fall_back) {
        tracing::info!(
            "note: `maia1-plus-v1` is used, since `maia1-plus` also needs Maia-2200; `playlike fetch maia1` installs it"
        );
        given = Path::new("maia1-plus-v1");
    }
    match built_in(given) {
        Some(BuiltIn { config, weights, .. }) => {
            let mut model = ChessModel::from_bytes(given, config, weights, device)?;
            model.set_license(Some(env!("CARGO_PKG_LICENSE").into()));
            Ok(model)
        }
        None => ChessModel::load(given, device),
    }
}

/// Any model, ready to predict. It caches nothing, since positions seldom repeat within one pass.
pub fn load(given: &Path, timing: Timing, device: &Device) -> Result<Box<dyn MoveModel>, TrainError> {
    match pretrained(given, timing, device)? {
        Some(model) => Ok(model),
        None => {
            let model = network(given, device)?;
            let has_think_time = model.heads.as_ref().is_some_and(|heads| heads.think_time.is_some());
            if timing.time_control.is_some() && !model.architecture().conditions && !has_think_time {
                tracing::warn!("`--time-control` is not used: this model reads none, or goes by its own config");
            }
            Ok(Box::new(Frozen::new(model, 0).with_timing(timing)))
        }
    }
}

/// The model that stands for people of each rating, whichever is adapted. It is too small to need a GPU.
pub fn reference() -> Result<Box<dyn MoveModel>, TrainError> {
    load(Path::new("starter"), Timing::default(), &Device::flex())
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
