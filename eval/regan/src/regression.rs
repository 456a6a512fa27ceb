//! Straight lines through weighted points.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Line {
    pub intercept: f64,
    pub slope: f64,
}

impl Line {
    /// By least squares, of `[x, y, weight]`. It is level if `x` does not vary.
    pub fn through(points: impl Iterator<Item = [f64; 3]> + Clone) -> Self {
        let sum =
            |term: &dyn Fn(f64, f64) -> f64| points.clone().map(|[x, y, weight]| weight * term(x, y)).sum::<f64>();
        let weight = sum(&|_, _| 1.0);
        let (mean_x, mean_y) = (sum(&|x, _| x) / weight, sum(&|_, y| y) / weight);
        let spread = sum(&|x, _| (x - mean_x).powi(2));
        let slope = if spread > 1e-9 * weight { sum(&|x, y| (x - mean_x) * (y - mean_y)) / spread } else { 0.0 };
        Self { intercept: mean_y - slope * mean_x, slope }
    }

    pub fn at(self, x: f64) -> f64 {
        self.intercept + self.slope * x
    }
}
