//! 95% intervals from a bootstrap over games, or over players, whose totals then stand in for games.
//!
//! Moves of one game are not independent, so whole games are resampled. In a difference, both
//! models are scored on the same resample, which cancels how hard those games happen to be.

use std::iter::repeat_with;
use std::rc::Rc;

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::{Metrics, Tally, nullable};

const RESAMPLES: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    #[serde(deserialize_with = "nullable::number")]
    pub estimate: f64,
    #[serde(deserialize_with = "nullable::number")]
    pub low: f64,
    #[serde(deserialize_with = "nullable::number")]
    pub high: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Intervals {
    pub top1: Interval,
    pub perplexity: Interval,
}

/// One model's metrics minus another's.
pub type Difference = Intervals;

/// From each game's tallies under a model and under its baseline. `None` without games.
pub fn paired_difference(games: &[[Tally; 2]]) -> Option<Difference> {
    Bootstrap::default().difference(games)
}

/// Resamples each list of games once, however many differences it takes part in.
#[derive(Default)]
pub(crate) struct Bootstrap(Vec<Rc<Resampled>>);

struct Resampled {
    games: Vec<Tally>,
    estimate: Metrics,
    resamples: Vec<Metrics>,
}

impl Bootstrap {
    pub fn intervals(&mut self, games: Vec<Tally>) -> Option<Intervals> {
        let model = self.resampled(games)?;
        Some(for_both_metrics(|metric| Interval::around(metric(&model.estimate), model.resamples.iter().map(metric))))
    }

    pub fn difference(&mut self, games: &[[Tally; 2]]) -> Option<Difference> {
        let [model, baseline] = [0, 1].map(|side| self.resampled(games.iter().map(|game| game[side]).collect()));
        let (model, baseline) = (model?, baseline?);
        Some(for_both_metrics(|metric| {
            let less = |(model, baseline)| metric(model) - metric(baseline);
            let resamples = model.resamples.iter().zip(&baseline.resamples).map(less);
            Interval::around(less((&model.estimate, &baseline.estimate)), resamples)
        }))
    }

    fn resampled(&mut self, games: Vec<Tally>) -> Option<Rc<Resampled>> {
        if let Some(known) = self.0.iter().find(|known| known.games == games) {
            return Some(known.clone());
        }
        let estimate = games.iter().copied().sum::<Tally>().metrics();
        if estimate.positions == 0 {
            return None;
        }
        // With one seed, lists of one length draw the same places, which is what pairs them.
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let resample = || (0..games.len()).filter_map(|_| games.choose(&mut rng)).copied().sum::<Tally>().metrics();
        let resamples = repeat_with(resample).take(RESAMPLES).collect();
        self.0.push(Rc::new(Resampled { games, estimate, resamples }));
        self.0.last().cloned()
    }
}

fn for_both_metrics(interval: impl Fn(fn(&Metrics) -> f64) -> Interval) -> Intervals {
    Intervals { top1: interval(|metrics| metrics.top1), perplexity: interval(|metrics| metrics.perplexity) }
}

impl Interval {
    fn around(estimate: f64, resamples: impl Iterator<Item = f64>) -> Self {
        let mut values = Vec::from_iter(resamples);
        values.sort_by(f64::total_cmp);
        let tail = RESAMPLES / 40;
        Self { estimate, low: values[tail], high: values[RESAMPLES - 1 - tail] }
    }
}
