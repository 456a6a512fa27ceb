//! A backbone's own predictions, with no network above it.

use playlike_chess::shakmaty::Position;
use playlike_chess::{Prediction, Predictor, Situation};
use playlike_nn::ForwardContext;

use super::seam::{Backbone, BasePrediction};

/// Bounds the memory of the squares' features, which are not used.
const SITUATIONS_AT_ONCE: usize = 256;

/// One that does not predict finds all legal moves alike.
pub struct Standalone<'a>(pub &'a dyn Backbone);

impl Predictor for Standalone<'_> {
    fn predict(&self, situations: &[&Situation]) -> Vec<Prediction> {
        let prediction = |(situation, base): (&&Situation, BasePrediction)| {
            let logits = base.logits.into_iter().map(f64::from).chain(std::iter::repeat(0.0));
            let moves = situation.position.legal_moves().into_iter().zip(logits).collect();
            Prediction::from_logits(moves, f64::from(base.value) / 2.0 + 0.5).with_draw(base.draw.map(f64::from))
        };
        let of_part = |part: &[&Situation]| {
            let mut predictions = self.0.encode(part, &ForwardContext::inference()).predictions;
            predictions.resize(part.len(), BasePrediction::default());
            Vec::from_iter(part.iter().zip(predictions).map(prediction))
        };
        situations.chunks(SITUATIONS_AT_ONCE).flat_map(of_part).collect()
    }
}
