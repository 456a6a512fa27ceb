//! The one list of backbones: by the name in `model.tower.kind`, and by what a user gives as `--model`.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use burn::module::Module;
use burn::tensor::Device;
use playlike_chess::Timing;
use playlike_nn::{Initialiser, Size};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::maia1::{Ensemble, Maia1, Maia1Settings};
use super::maia3::{Maia3, Maia3Settings};
use super::resnet::{ResNet, ResNetSettings};
use super::seam::{Backbone, BackboneSpec};
use crate::{ModelError, MoveModel};

/// The first is the default.
static REGISTERED: [Registration; 3] = [
    Registration {
        name: "resnet",
        license: None,
        spec: |config| config.resnet().spec(),
        open: |config, init| Ok(Tower::Trained(ResNet::new(config.resnet(), init))),
    },
    Registration {
        name: "maia1",
        license: Some("GPL-3.0"),
        spec: |config| config.maia1.spec(),
        open: |config, init| Ok(Tower::frozen(Ensemble::installed(config.maia1, init.device())?)),
    },
    Registration {
        name: "maia3",
        license: Some("AGPL-3.0"),
        spec: |config| config.maia3.spec(),
        open: |config, init| Ok(Tower::frozen(Maia3::open(config.maia3, init.device())?)),
    },
];

/// The released model that `given` names or is a file of, to be used as it is. `None` if it is none of those.
pub fn open_pretrained(
    given: &Path,
    timing: Timing,
    device: &Device,
) -> Result<Option<Box<dyn MoveModel>>, ModelError> {
    Ok(if Maia3::is_at(given) {
        Some(Box::new(Maia3::open(&Maia3Settings::of(given, timing), device)?))
    } else if Maia1::is_at(given) {
        Some(Box::new(Maia1::load(given, device)?))
    } else {
        None
    })
}

pub struct Registration {
    pub name: &'static str,
    /// Of its pretrained weights.
    pub license: Option<&'static str>,
    pub spec: fn(&BackboneConfig) -> BackboneSpec,
    pub open: fn(&BackboneConfig, &mut Initialiser) -> Result<Tower, ModelError>,
}

/// The keys of `[model]` that backbones read.
pub struct BackboneConfig<'a> {
    pub tower: &'a TowerSizes,
    pub maia1: &'a Maia1Settings,
    pub maia3: &'a Maia3Settings,
    /// Whether the network's tokens are squares.
    pub by_squares: bool,
}

impl BackboneConfig<'_> {
    pub(crate) fn check(&self) -> Result<(), String> {
        self.maia1.check()
    }

    fn resnet(&self) -> ResNetSettings {
        let &TowerSizes { channels, blocks, output_channels, .. } = self.tower;
        let [channels, blocks, output_channels] = [channels, blocks, output_channels].map(Size::get);
        ResNetSettings { channels, blocks, output_channels, reads_only_the_board: !self.by_squares }
    }
}

/// The sizes are those of a backbone that is trained here. A pretrained one has its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TowerSizes {
    pub kind: BackboneKind,
    pub channels: Size,
    pub blocks: Size,
    pub output_channels: Size,
}

impl Default for TowerSizes {
    fn default() -> Self {
        let kind = BackboneKind(&REGISTERED[0]);
        Self { kind, channels: Size::of(256), blocks: Size::of(5), output_channels: Size::of(8) }
    }
}

/// A backbone inside a network. A variant's name is no part of its tensors' names.
#[derive(Module, Debug)]
#[allow(clippy::large_enum_variant, reason = "a network has only one")]
pub enum Tower {
    Trained(ResNet),
    Frozen(FrozenTower),
}

#[derive(Module, Debug)]
pub struct FrozenTower {
    #[module(skip)]
    backbone: Arc<dyn Backbone>,
}

impl Tower {
    /// For a backbone that does not learn. A model holds none of its weights.
    pub fn frozen(backbone: impl Backbone + 'static) -> Self {
        Self::Frozen(FrozenTower { backbone: Arc::new(backbone) })
    }

    pub(crate) fn backbone(&self) -> &dyn Backbone {
        match self {
            Self::Trained(resnet) => resnet,
            Self::Frozen(tower) => &*tower.backbone,
        }
    }
}

/// Written as its name. Only one of [`REGISTERED`] can be read back.
#[derive(Clone, Copy)]
pub struct BackboneKind(pub &'static Registration);

impl fmt::Debug for BackboneKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name)
    }
}

impl PartialEq for BackboneKind {
    fn eq(&self, other: &Self) -> bool {
        self.0.name == other.0.name
    }
}

impl Serialize for BackboneKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.0.name)
    }
}

impl<'de> Deserialize<'de> for BackboneKind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        REGISTERED.iter().find(|each| each.name == name).map(Self).ok_or_else(|| {
            let known = Vec::from_iter(REGISTERED.iter().map(|each| format!("`{}`", each.name))).join(", ");
            D::Error::custom(format!("unknown variant `{name}`, expected one of {known}"))
        })
    }
}
