//! How long a move takes, as a distribution.

use crate::Clock;

/// A probability for each bin. The bins are evenly spaced in log(1 + seconds), from 0 to about eight minutes.
#[derive(Clone, Debug, PartialEq)]
pub struct ThinkTime(pub [f32; Self::BINS]);

impl ThinkTime {
    pub const BINS: usize = 32;
    const BIN_WIDTH: f64 = 0.2;

    pub fn bin_of(time: Clock) -> usize {
        ((time.seconds().ln_1p() / Self::BIN_WIDTH).round() as usize).min(Self::BINS - 1)
    }

    /// The log(1 + seconds) in the middle of a bin.
    pub fn log_of_bin(bin: usize) -> f64 {
        Self::BIN_WIDTH * bin as f64
    }

    /// The seconds that this `share` of the moves take at most. Within a bin, the logarithm is spread evenly.
    pub fn quantile(&self, mut share: f64) -> f64 {
        for (bin, probability) in self.0.into_iter().map(f64::from).enumerate() {
            if share < probability {
                let [low, high] = [-0.5, 0.5].map(|half| (Self::log_of_bin(bin) + half * Self::BIN_WIDTH).max(0.0));
                return (low + (high - low) * share / probability).exp_m1();
            }
            share -= probability;
        }
        // Rounding has left the sum under 1.
        self.typical_seconds()
    }

    /// The expected log(1 + seconds).
    pub fn mean_log(&self) -> f64 {
        self.0.iter().enumerate().map(|(bin, &probability)| f64::from(probability) * Self::log_of_bin(bin)).sum()
    }

    /// The seconds at [`Self::mean_log`]. That is near the median, and below the mean, which rare long thoughts raise.
    pub fn typical_seconds(&self) -> f64 {
        self.mean_log().exp_m1()
    }
}
