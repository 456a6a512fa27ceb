//! A model whose predictions are kept in playlike's home folder, so that a second profile of some games is quick.

use std::hash::{Hash, Hasher};

use playlike_chess::shakmaty::{Move, Position};
use playlike_chess::{Prediction, Situation, ThinkTime, Timing};
use playlike_core::disk_cache::DiskCache;
use playlike_model::{Adaptable, ModelError, MoveModel, Pace};
use playlike_nn::Embedding;

use crate::TrainError;

struct CachedModel {
    model: Box<dyn MoveModel>,
    cache: DiskCache,
}

/// `timing` is what the model was loaded with. It works without the cache, if that cannot be written.
pub fn cached(model: Box<dyn MoveModel>, timing: Timing) -> Result<Box<dyn MoveModel>, TrainError> {
    let source = format!("{} {timing:?} {}", model.adaptable()?.checksum(), env!("CARGO_PKG_VERSION"));
    Ok(match DiskCache::at_home("predictions", &source) {
        Some(cache) => Box::new(CachedModel { model, cache }),
        None => model,
    })
}

/// All the bytes that a value hashes.
#[derive(Clone, Default)]
struct Key(Vec<u8>);

impl Hasher for Key {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("the cache hashes the bytes")
    }
}

/// The score, the draw or NaN, and each legal move's probability.
fn to_numbers(situation: &Situation, prediction: &Prediction) -> Vec<f32> {
    let moves = situation.position.legal_moves().into_iter().map(|legal| prediction.probability_of(legal));
    [prediction.score, prediction.draw.unwrap_or(f64::NAN)].into_iter().chain(moves).map(|it| it as f32).collect()
}

fn from_numbers(situation: &Situation, numbers: &[f32]) -> Prediction {
    let logits = numbers[2..].iter().map(|&probability| f64::from(probability.max(f32::MIN_POSITIVE)).ln());
    Prediction::from_logits(situation.position.legal_moves().into_iter().zip(logits).collect(), numbers[0].into())
        .with_draw(Some(numbers[1].into()).filter(|draw: &f64| !draw.is_nan()))
}

impl MoveModel for CachedModel {
    /// A fresh prediction is rounded as a kept one is, so that the first run gives what later ones do.
    fn predict_as(&self, player: Option<&Embedding>, situations: &[&Situation]) -> Vec<Prediction> {
        let of_player =
            Key(player.iter().flat_map(|Embedding(values)| values).flat_map(|it| it.to_le_bytes()).collect());
        let key = |situation: &Situation| {
            let mut key = of_player.clone();
            situation.hash(&mut key);
            key.0
        };
        let kept = Vec::from_iter(situations.iter().map(|&each| (each, self.cache.get(&key(each)))));
        let missing = Vec::from_iter(kept.iter().filter(|(_, numbers)| numbers.is_none()).map(|&(each, _)| each));
        let mut fresh = self.model.predict_as(player, &missing).into_iter();
        let mut compute = |situation| {
            let numbers = to_numbers(situation, &fresh.next().expect("there is one for each that is missing"));
            self.cache.put(&key(situation), &numbers);
            numbers
        };
        kept.into_iter().map(|(each, numbers)| from_numbers(each, &numbers.unwrap_or_else(|| compute(each)))).collect()
    }

    fn check(&self, situation: &Situation) -> Result<(), ModelError> {
        self.model.check(situation)
    }

    fn think_times(
        &self,
        situation: &Situation,
        prediction: &Prediction,
        moves: &[Move],
        pace: Option<&Pace>,
    ) -> Option<Vec<ThinkTime>> {
        self.model.think_times(situation, prediction, moves, pace)
    }

    fn adaptable(&self) -> Result<&dyn Adaptable, ModelError> {
        self.model.adaptable()
    }
}
