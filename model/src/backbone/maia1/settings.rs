//! `[model.maia1]`: how a network uses the Maia-1 networks under it.

use playlike_chess::Rating;
use serde::{Deserialize, Serialize};

use crate::backbone::seam::BackboneSpec;

/// Each network's band runs from this rating to the next.
pub const BANDS: [u16; 9] = [1100, 1200, 1300, 1400, 1500, 1600, 1700, 1800, 1900];
/// That of a tenth network, which the community has trained.
pub const STRONGEST_BAND: u16 = 2200;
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
    /// A move is judged only if it has at least this share of the likeliest one's probability.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub look_ahead_floor: Option<f64>,
}

impl Default for Maia1Settings {
    fn default() -> Self {
        Self { networks: BANDS.into(), features: 1700, blend_width: 150.0, look_ahead: 4, look_ahead_floor: None }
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
        *self == Self { blend_width: self.blend_width, ..other.clone() }
    }

    /// Ratings beyond these get the weights of these.
    pub(super) fn ratings(&self) -> [u16; 2] {
        [BANDS[0], if self.networks.contains(&STRONGEST_BAND) { STRONGEST_BAND } else { 2000 }]
    }

    /// The logit of each network's weight: a Gaussian around the rating.
    pub(super) fn closeness(&self, Rating(rating): Rating) -> Vec<f32> {
        let [lowest, highest] = self.ratings();
        let rating = f32::from(rating.clamp(lowest, highest));
        let closeness = |&band: &u16| -((f32::from(band + 50) - rating) / self.blend_width as f32).powi(2) / 2.0;
        self.networks.iter().map(closeness).collect()
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let Self { networks, features, blend_width, .. } = self;
        let known = [&BANDS[..], &[STRONGEST_BAND]].concat();
        if !networks.iter().all(|band| known.contains(band)) || !networks.is_sorted_by(|a, b| a < b) {
            return Err(format!("`maia1.networks` must be some of {known:?}, in that order"));
        }
        if !networks.contains(features) {
            return Err("`maia1.features` must be one of `maia1.networks`".into());
        }
        if self.look_ahead_floor.is_some_and(|floor| !(1e-6..1.0).contains(&floor)) {
            return Err("`maia1.look_ahead_floor` must be at least 1e-6 and below 1".into());
        }
        (1.0..=1e6).contains(blend_width).then_some(()).ok_or("`maia1.blend_width` must be from 1 to 1e6".into())
    }
}
