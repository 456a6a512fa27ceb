//! The ensemble as a source of soft targets, at the cost of one network.

use burn::tensor::Device;
use playlike_chess::{Clock, Decision, Prediction, Site, Situation, Speed};
use playlike_core::seed::Seed;
use playlike_core::softmax;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;

use super::{Maia1, Maia1Settings, maia1_folder};
use crate::ModelError;

/// How far beyond the ensemble's ratings it still teaches.
const RATING_MARGIN: u16 = 200;

/// Asks one network about each position, drawn by the ensemble's weights. A student that sees many positions
/// learns their mean.
pub struct Teacher {
    maia1: Maia1,
    settings: Maia1Settings,
}

impl Teacher {
    pub fn installed(settings: &Maia1Settings, device: &Device) -> Result<Self, ModelError> {
        let maia1 = Maia1::of_bands(&settings.networks, &maia1_folder()?, &device.clone().without_autodiff())?;
        Ok(Self { maia1, settings: settings.clone() })
    }

    /// Whether Maia-1 was trained on such moves. Elsewhere it would teach the student to ignore what differs.
    pub fn knows(&self, Situation { conditions, clock, rating, past, .. }: &Situation) -> bool {
        let [lowest, highest] = self.settings.ratings();
        conditions.site == Some(Site::Lichess)
            && conditions.speed.is_none_or(|speed| speed > Speed::Bullet)
            && clock.is_none_or(|clock| clock > Clock::TIME_TROUBLE)
            && past.moves().len() >= Decision::FIRST_PLIES.into()
            && (lowest - RATING_MARGIN..=highest + RATING_MARGIN).contains(&rating.0)
    }

    /// Each situation's seed draws its network.
    pub fn predict(&self, situations: &[(&Situation, Seed)]) -> Vec<Prediction> {
        let draw = |situation: &Situation, seed: Seed| {
            let logits = Vec::from_iter(self.settings.closeness(situation.rating).into_iter().map(f64::from));
            WeightedIndex::new(softmax(&logits)).expect("a softmax has weight").sample(&mut seed.rng())
        };
        self.maia1.predict_each(&Vec::from_iter(situations.iter().map(|&(each, seed)| (each, draw(each, seed)))))
    }
}
