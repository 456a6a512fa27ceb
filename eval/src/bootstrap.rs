//! Paired 95% intervals from a bootstrap over games.
//!
//! Moves of one game are not independent, so whole games are resampled. Both models are scored on
//! the same resample, which cancels how hard those games happen to be.

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::Tally;

const RESAMPLES: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

/// One model's metrics less another's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub top1: Interval,
    pub perplexity: Interval,
}

/// From each game's tallies under a model and under its baseline. `None` without games.
pub fn paired_difference(games: &[[Tally; 2]]) -> Option<Difference> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut resample = || (0..games.len()).filter_map(|_| games.choose(&mut rng)).collect::<Vec<_>>();
    let estimate = difference(games.iter())?;
    let resampled: Vec<[f64; 2]> = (0..RESAMPLES).filter_map(|_| difference(resample().into_iter())).collect();
    let [top1, perplexity] = [0, 1].map(|metric| {
        let mut values: Vec<f64> = resampled.iter().map(|both| both[metric]).collect();
        values.sort_by(f64::total_cmp);
        let tail = RESAMPLES / 40;
        Interval { estimate: estimate[metric], low: values[tail], high: values[RESAMPLES - 1 - tail] }
    });
    Some(Difference { top1, perplexity })
}

fn difference<'a>(games: impl Iterator<Item = &'a [Tally; 2]> + Clone) -> Option<[f64; 2]> {
    let [model, baseline] = [0, 1].map(|side| games.clone().map(|game| game[side]).sum::<Tally>().metrics());
    (model.positions > 0).then_some([model.top1 - baseline.top1, model.perplexity - baseline.perplexity])
}
