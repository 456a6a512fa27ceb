//! The probability that a model gives its likeliest move, against how often that move is played.

use std::iter::Sum;

use serde::{Deserialize, Serialize};

const BINS: usize = 10;

/// Positions by the likeliest move's probability, in bins of equal width from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Calibration {
    pub bins: [CalibrationBin; BINS],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CalibrationBin {
    pub positions: u64,
    pub hits: u64,
    /// The sum of the likeliest move's probability.
    pub expected_hits: f64,
}

impl CalibrationBin {
    pub fn mean_probability(self) -> f64 {
        self.expected_hits / self.positions as f64
    }

    pub fn hit_rate(self) -> f64 {
        self.hits as f64 / self.positions as f64
    }
}

impl Calibration {
    /// A probability that is not a number belongs to no bin.
    pub fn record(&mut self, probability: f64, was_played: bool) {
        if probability.is_finite() {
            let bin = &mut self.bins[((probability * BINS as f64) as usize).min(BINS - 1)];
            bin.positions += 1;
            bin.hits += u64::from(was_played);
            bin.expected_hits += probability;
        }
    }

    /// The expected calibration error: the gap between a bin's mean probability and its hit rate,
    /// averaged over positions. `None` without positions.
    pub fn error(&self) -> Option<f64> {
        let positions: u64 = self.bins.iter().map(|bin| bin.positions).sum();
        let gaps: f64 = self.bins.iter().map(|bin| (bin.hits as f64 - bin.expected_hits).abs()).sum();
        (positions > 0).then(|| gaps / positions as f64)
    }
}

impl Sum for Calibration {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = Self::default();
        for part in parts {
            for (sum, bin) in total.bins.iter_mut().zip(part.bins) {
                sum.positions += bin.positions;
                sum.hits += bin.hits;
                sum.expected_hits += bin.expected_hits;
            }
        }
        total
    }
}
