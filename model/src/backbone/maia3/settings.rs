//! `[model.maia3]`: which Maia-3 network to use, and what it is told of the clocks.

use std::path::{Path, PathBuf};

use playlike_chess::{Clock, TimeControl, Timing};
use playlike_nn::Size;
use serde::{Deserialize, Serialize};

use crate::backbone::seam::BackboneSpec;

/// What `playlike fetch maia3` installs, each as `NAME.pt`.
const RELEASED: [&str; 4] = ["maia3-5m", "maia3-23m", "maia3-79m", "maia3-23m-ponder"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Maia3Settings {
    /// A released network's name, or a `.pt` file.
    pub weights: PathBuf,
    /// How many features of each square a network above it is given. Maia-3's own, up to 1,024, are folded
    /// into so many, since they are cached for each position.
    pub channels: Size,
    /// For the variant that reads clocks. `clock` is used only where a position has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_control: Option<TimeControl>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clock: Option<Clock>,
}

impl Default for Maia3Settings {
    fn default() -> Self {
        Self { weights: RELEASED[0].into(), channels: Size::of(64), time_control: None, clock: None }
    }
}

impl Maia3Settings {
    pub fn of(weights: &Path, Timing { time_control, clock }: Timing) -> Self {
        Self { weights: weights.into(), time_control, clock, ..Self::default() }
    }

    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }

    pub fn spec(&self) -> BackboneSpec {
        let channels = self.channels.get();
        BackboneSpec { channels, move_features: 2, context_features: 3, predicts: true, ..BackboneSpec::default() }
    }
}

/// The released network that `given` names, if it names one. `./` before it reaches a file of that name.
pub(super) fn released_name(given: &Path) -> Option<&'static str> {
    let given = if given.as_os_str().eq_ignore_ascii_case("maia3") { RELEASED[0].as_ref() } else { given.as_os_str() };
    RELEASED.into_iter().find(|name| given.eq_ignore_ascii_case(name))
}
