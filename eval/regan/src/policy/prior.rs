//! The weights that are usual at each rating, and how far people lie from them. `benchmarks/value-weights` fits these.

use playlike_chess::{Rating, ValueWeights};

use super::features::Features;
use super::fit::Precision;
use crate::{Scaling, Source};

/// The mean runs straight between these ratings, and is level beyond them.
const KNOTS: [f64; 3] = [1000.0, 1900.0, 2800.0];

pub struct Prior {
    means: [[f64; ValueWeights::COUNT]; KNOTS.len()],
    deviations: [f64; ValueWeights::COUNT],
    /// In the log-odds of the result: the weight of the network's own, and of the best move's scaled value.
    result: [f64; 2],
}

const ENGINE: Prior = Prior {
    means: [
        [0.014, 0.132, 0.169, -0.098, -0.371, -0.175, -0.301, -0.022, -0.878, 0.306, 0.614],
        [-0.134, -0.199, 0.056, -0.203, -0.82, -0.541, -0.66, -0.109, -0.902, 0.352, 0.614],
        [-0.227, -0.742, -0.047, -0.294, -1.272, -0.956, -1.048, -0.127, -0.915, 0.358, 0.54],
    ],
    deviations: [0.053, 0.183, 0.062, 0.258, 0.267, 0.33, 0.223, 0.329, 0.238, 0.218, 0.207],
    result: [0.914, 0.302],
};

const SEARCH: Prior = Prior {
    means: [
        [0.024, 0.636, 0.756, 0.69, -0.525, -0.602, 0.0, -0.065, 0.58, 0.174, -0.011],
        [-0.092, 0.564, 0.698, 0.601, -0.922, -0.818, 0.0, -0.17, 0.584, 0.214, -0.01],
        [-0.127, 0.395, 0.722, 0.509, -1.099, -1.038, 0.0, -0.196, 0.596, 0.343, -0.068],
    ],
    deviations: [0.045, 0.086, 0.224, 0.209, 0.187, 0.259, 0.15, 0.4, 0.159, 0.4, 0.267],
    result: [1.062, 0.101],
};

impl Prior {
    pub fn of(source: Source) -> &'static Self {
        match source {
            Source::Engine => &ENGINE,
            Source::Search => &SEARCH,
        }
    }

    pub fn at(&self, Rating(rating): Rating) -> Features {
        let low = usize::from(f64::from(rating) > KNOTS[1]);
        let share = ((f64::from(rating) - KNOTS[low]) / (KNOTS[low + 1] - KNOTS[low])).clamp(0.0, 1.0);
        Features::from(self.means[low]).lerp(&self.means[low + 1].into(), share)
    }

    pub fn precision(&self) -> Precision {
        Precision::from_diagonal(&self.deviations.map(|deviation| deviation.powi(-2)).into())
    }

    /// The mover's expected score, from a network's and from the best move's value.
    pub fn score(&self, network: f64, centipawns: i16) -> f64 {
        let network = network.clamp(1e-3, 1.0 - 1e-3);
        let log_odds =
            self.result[0] * (network / (1.0 - network)).ln() + self.result[1] * Scaling::default().apply(centipawns);
        1.0 / (1.0 + (-log_odds).exp())
    }
}
