//! How well think times are predicted.

use std::ops::AddAssign;

use playlike_chess::{Decision, Prediction, Predictor, ThinkTime};
use serde::{Deserialize, Serialize};

/// Sums over the timed moves. Times are in log(1 + seconds): first as predicted, then as taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ThinkTally {
    moves: u64,
    sums: [f64; 2],
    squares: [f64; 2],
    products: f64,
    nll: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ThinkMetrics {
    pub moves: u64,
    /// Between the expected log(1 + seconds) and the real one. `None` if either never varies.
    pub correlation: Option<f64>,
    /// Of the bin that the real time fell in.
    pub cross_entropy: f64,
}

/// The predictor's think time for the move that was played, if that was timed.
pub fn predicted_time(predictor: &dyn Predictor, decision: &Decision, prediction: &Prediction) -> Option<ThinkTime> {
    decision.think_time?;
    predictor.think_times(&decision.situation, prediction, &[decision.played])?.pop()
}

impl ThinkTally {
    /// Empty unless both times are known.
    pub fn of(decision: &Decision, predicted: Option<&ThinkTime>) -> Self {
        let Some((taken, predicted)) = decision.think_time.zip(predicted) else { return Self::default() };
        let logs = [predicted.mean_log(), taken.seconds().ln_1p()];
        let nll = -f64::from(predicted.0[ThinkTime::bin_of(taken)].max(f32::MIN_POSITIVE)).ln();
        Self { moves: 1, sums: logs, squares: logs.map(|log| log * log), products: logs[0] * logs[1], nll }
    }

    pub fn is_empty(&self) -> bool {
        self.moves == 0
    }

    pub fn metrics(self) -> Option<ThinkMetrics> {
        let count = self.moves as f64;
        let spreads = [0, 1].map(|side| self.squares[side] - self.sums[side].powi(2) / count);
        let correlation = (self.products - self.sums[0] * self.sums[1] / count) / (spreads[0] * spreads[1]).sqrt();
        let correlation = spreads.iter().all(|&spread| spread > 1e-9).then_some(correlation);
        (!self.is_empty()).then_some(ThinkMetrics { moves: self.moves, correlation, cross_entropy: self.nll / count })
    }
}

impl AddAssign for ThinkTally {
    fn add_assign(&mut self, other: Self) {
        self.moves += other.moves;
        self.sums = [0, 1].map(|side| self.sums[side] + other.sums[side]);
        self.squares = [0, 1].map(|side| self.squares[side] + other.squares[side]);
        self.products += other.products;
        self.nll += other.nll;
    }
}
