//! `[model.maia1]`: how a network uses the Maia-1 networks under it.

use serde::{Deserialize, Serialize};

use crate::backbone::seam::BackboneSpec;

/// Each network's band runs from this rating to the next.
pub const BANDS: [u16; 9] = [1100, 1200, 1300, 1400, 1500, 1600, 1700, 1800, 1900];
/// Of each network's tower.
pub(super) const CHANNELS: usize = 64;

/// Each network is named by the lowest rating of its band.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Maia1Settings {
    /// Those of the ensemble, in ascending order.
    pub networks: Vec<u16>,
    /// The one whose tower gives the tokens.
    pub features: u16,
    /// The standard deviation, in rating points, of the ensemble's weights.
    pub blend_width: f64,
    /// How many of the likeliest moves are played, and judged by the last network's value head.
    pub look_ahead: usize,
}

impl Default for Maia1Settings {
    fn default() -> Self {
        Self { networks: BANDS.into(), features: 1700, blend_width: 150.0, look_ahead: 4 }
    }
}

impl Maia1Settings {
    pub fn spec(&self) -> BackboneSpec {
        let move_features = self.networks.len() + 6;
        BackboneSpec {
            channels: CHANNELS,
            move_features,
            context_features: 3,
            predicts: true,
            ..BackboneSpec::default()
        }
    }

    /// Whether the networks' own work is the same.
    pub(super) fn asks_the_same_as(&self, other: &Self) -> bool {
        (&self.networks, self.features, self.look_ahead) == (&other.networks, other.features, other.look_ahead)
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let Self { networks, features, blend_width, .. } = self;
        if !networks.iter().all(|band| BANDS.contains(band)) || !networks.is_sorted_by(|a, b| a < b) {
            return Err(format!("`maia1.networks` must be some of {BANDS:?}, in that order"));
        }
        if !networks.contains(features) {
            return Err("`maia1.features` must be one of `maia1.networks`".into());
        }
        (1.0..=1e6).contains(blend_width).then_some(()).ok_or("`maia1.blend_width` must be from 1 to 1e6".into())
    }
}
