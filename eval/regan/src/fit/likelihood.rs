//! The fits that minimise a cost. They predict moves best, and miss the statistics that a test rests on.

use super::simplex::minimise;
use super::{Fit, PreparedTurns, START, logarithms, with_logarithms};
use crate::{Form, Parameters, Turn, Variant};

const DEPTH_WIDTH: f64 = 3.0;
const PERCENTILES: usize = 19;

/// `s` and `c` of the least `cost`, and that cost.
fn search(start: Parameters, cost: impl Fn(Parameters) -> f64) -> (Parameters, f64) {
    let at = |point: &[f64]| with_logarithms(start, [point[0], point[1]]);
    let (point, cost) = minimise(&logarithms(start).map(|log| (log, 0.1)), |point| cost(at(point)));
    (at(&point), cost)
}

/// `s` and `c` at the heave of `start`, and their mean NLL.
pub fn at_heave(turns: &[&Turn], form: Form, start: Parameters) -> (Parameters, f64) {
    let turns = PreparedTurns::new(turns, form, start.h);
    search(start, |at| turns.nll(at))
}

pub fn with_heave(turns: &[&Turn], form: Form, with_floor: bool) -> Parameters {
    let nll = |at: Parameters| PreparedTurns::new(turns, form, at.h).nll(at);
    let mut best = at_heave(turns, form, START).0;
    // The likelihood has a local peak wherever some turn's favourite changes, so a search alone would stall.
    for _ in 0..2 {
        let scan = (-50..=200).map(|hundredths| Parameters { h: f64::from(hundredths) / 100.0, ..best });
        let lowest = scan.map(|at| (at, nll(at))).min_by(|a, b| a.1.total_cmp(&b.1));
        best = at_heave(turns, form, lowest.map_or(best, |(at, _)| at)).0;
    }

    let at = |point: &[f64]| {
        let eps = point.get(3).map_or(0.0, |logit| 1.0 / (1.0 + (-logit).exp()));
        with_logarithms(Parameters { h: point[2], eps, ..START }, [point[0], point[1]])
    };
    let mut point = Vec::from_iter(logarithms(best).into_iter().chain([best.h]).chain(with_floor.then_some(-4.0)));
    let mut lowest = f64::INFINITY;
    loop {
        let (found, cost) =
            minimise(&Vec::from_iter(point.into_iter().zip([0.1, 0.1, 0.01, 0.5])), |point| nll(at(point)));
        if lowest - cost < 1e-9 {
            return at(&found);
        }
        (point, lowest) = (found, cost);
    }
}

/// The best whole peak depth.
pub fn over_depths(turns: &[&Turn], form: Form) -> Fit {
    let at_peak = |peak: usize| {
        let form = Form { variant: Variant::DepthWeighted { peak_depth: peak as f64, width: DEPTH_WIDTH }, ..form };
        let (parameters, cost) = at_heave(turns, form, START);
        (Fit { parameters, form }, cost)
    };
    (1..=turns[0].values.depth()).map(at_peak).min_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a depth").0
}

/// If the model is right, a share `r` of the moves played lie within the first `r` of their turn's probability.
pub fn by_percentiles(turns: &[&Turn], form: Form) -> Parameters {
    let levels: [f64; PERCENTILES] = std::array::from_fn(|place| (place + 1) as f64 / (PERCENTILES + 1) as f64);
    let turns = PreparedTurns::new(turns, form, 0.0);
    let misfit = |at| {
        let shares = turns.means(at, 1, |turn, _, choice| {
            let (before, own) = (choice.p[..turn.played].iter().sum::<f64>(), choice.p[turn.played]);
            levels.map(|level| ((level - before) / own.max(f64::MIN_POSITIVE)).clamp(0.0, 1.0))
        });
        shares.iter().zip(levels).map(|(share, level)| (share - level).powi(2)).sum()
    };
    search(START, misfit).0
}
