//! Nelder and Mead's search, which needs no slopes: the likelihood has kinks where favourites change.

use argmin::core::{CostFunction, Error, Executor};
use argmin::solver::neldermead::NelderMead;

const MOST_STEPS: u64 = 2000;

struct Cost<F>(F);

impl<F: Fn(&[f64]) -> f64> CostFunction for Cost<F> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, point: &Vec<f64>) -> Result<f64, Error> {
        // The search compares costs and takes their spread, so they must be numbers whose squares are too.
        Ok(self.0(point).min(1e100))
    }
}

/// The lowest point found, and its cost. `start` has each coordinate with its first step.
pub fn minimise(start: &[(f64, f64)], cost: impl Fn(&[f64]) -> f64) -> (Vec<f64>, f64) {
    let vertex = |moved: usize| {
        start.iter().enumerate().map(|(axis, (at, step))| if axis == moved { at + step } else { *at }).collect()
    };
    let search = NelderMead::new((0..=start.len()).map(vertex).collect()).with_sd_tolerance(1e-11);
    let found = search
        .and_then(|search| Executor::new(Cost(cost), search).configure(|state| state.max_iters(MOST_STEPS)).run());
    let found = found.expect("costs are finite, and never fail").state;
    (found.best_param.expect("a search has a best vertex"), found.best_cost)
}
