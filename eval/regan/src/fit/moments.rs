//! Regan's own way to fit: make the projected statistics equal the actual ones.

use playlike_eval::Statistic;

use super::{PreparedTurns, SENSITIVITY, START, logarithms, require_inside, with_logarithms};
use crate::model::Choice;
use crate::turn::mean;
use crate::{Form, Link, Parameters, Turn};

const TOLERANCE: f64 = 1e-12;
const MOST_STEPS: usize = 100;
/// A large sample's search begins on about this many of its turns.
const FIRST_LOOK: usize = 4000;

/// Move match and scaled difference.
#[derive(Clone, Copy)]
pub struct Targets(pub [f64; 2]);

impl Targets {
    pub fn actual(turns: &[&Turn]) -> Self {
        Self([Statistic::Mm, Statistic::Asd].map(|statistic| mean(turns, |turn| turn.actual(statistic))))
    }
}

/// `s` and `c`, by Newton's method.
pub fn match_both(turns: &PreparedTurns, targets: Targets, start: Option<Parameters>) -> Result<Parameters, String> {
    let mut start = Parameters { h: turns.h, ..start.unwrap_or(START) };
    if let stride @ 2.. = turns.len() / FIRST_LOOK {
        start = newton(turns, stride, targets, start).unwrap_or(start);
    }
    newton(turns, 1, targets, start)
}

fn newton(
    turns: &PreparedTurns,
    stride: usize,
    Targets([mm, asd]): Targets,
    start: Parameters,
) -> Result<Parameters, String> {
    let evaluate = |at: Parameters| {
        let mut found =
            turns.means(at, stride, |turn, log_gaps, choice| slopes(turn, log_gaps, choice, turns.form, at));
        (found[0], found[3]) = (found[0] - mm, found[3] - asd);
        (at, found, found[0].hypot(found[3]))
    };
    let mut best = evaluate(start);
    for _ in 0..MOST_STEPS {
        let (at, [mm, mm_s, mm_c, asd, asd_s, asd_c], residual) = best;
        let determinant = mm_s * asd_c - mm_c * asd_s;
        let step = [(mm_c * asd - asd_c * mm) / determinant, (asd_s * mm - mm_s * asd) / determinant];
        let (length, [log_s, log_c]) = (step[0].abs().max(step[1].abs()), logarithms(at));
        let moved = |scale: f64| with_logarithms(at, [log_s + scale * step[0], log_c + scale * step[1]]);
        if !length.is_finite() {
            break;
        }
        // The error after a step is about its square. A small residual alone would also pass for a root
        // where the projections only tend to the targets, as for a player who always finds the best move.
        if length < 1e-5 || residual < TOLERANCE && length < 1e-3 {
            return require_inside(at).and(Ok(moved(1.0)));
        }
        let scales = (0..20).map(|halvings| 0.5_f64.powi(halvings) / length.max(1.0));
        let Some(better) = scales.map(|scale| evaluate(moved(scale))).find(|tried| tried.2 < residual) else { break };
        best = better;
    }
    require_inside(best.0)?;
    Err("no s and c project both this move match and this scaled difference".into())
}

/// Move match, its slopes in `ln s` and `ln c`, then the same for scaled difference.
///
/// A change `dz` moves each probability by `-w (dz + dy)`, where `dy` keeps their sum at 1. The weight `w` is
/// `-p ln p` under the main equation, and `p` under the log-linear one.
fn slopes(turn: &Turn, log_gaps: &[f64], choice: &Choice, form: Form, at: Parameters) -> [f64; 6] {
    let log_s = at.s.ln();
    let of_power = |option: usize| match choice.powers[option] {
        0.0 => [0.0; 2],
        power => [-at.c * power, at.c * power * (log_gaps[option] - log_s)],
    };
    let of_favourite = of_power(choice.favourite);
    let weighted = |option: usize| {
        let (p, [s, c]) = (choice.p[option], of_power(option));
        let weight = if form.link == Link::Power && p > 0.0 { p * choice.nll[option] } else { p };
        let moving = if choice.is_capped(option) { 0.0 } else { weight };
        [weight, moving * (s - of_favourite[0]), moving * (c - of_favourite[1])]
    };
    let (mut all, mut by_delta, mut asd) = ([0.0; 3], [0.0; 3], 0.0);
    for (option, delta) in turn.values.delta.iter().enumerate() {
        for (place, term) in weighted(option).into_iter().enumerate() {
            all[place] += term;
            by_delta[place] += term * delta;
        }
        asd += choice.p[option] * delta;
    }
    let slope =
        |sums: [f64; 3], axis: usize| if all[0] > 0.0 { sums[0] * all[axis] / all[0] - sums[axis] } else { 0.0 };
    let first = weighted(0);
    [choice.p[0], slope(first, 1), slope(first, 2), asd, slope(by_delta, 1), slope(by_delta, 2)]
}

/// `s` alone, for the scaled difference, which grows with it. It may end on a bound.
pub fn match_asd(turns: &PreparedTurns, Targets([_, asd]): Targets, c: f64) -> Parameters {
    let at = |log_s: f64| Parameters::new(log_s.exp(), c);
    let excess = |log_s| Some(projected(turns, at(log_s), Statistic::Asd) - asd);
    bisect(SENSITIVITY.start().ln(), SENSITIVITY.end().ln(), excess).map_or(START, at)
}

fn projected(turns: &PreparedTurns, at: Parameters, statistic: Statistic) -> f64 {
    turns.means(at, 1, |turn, _, choice| {
        [choice.p.iter().enumerate().map(|(option, p)| p * turn.worth(statistic, option)).sum()]
    })[0]
}

/// The least `h` from 0 to 2 at which the `third` statistic is matched too.
pub fn with_heave(turns: &[&Turn], form: Form, third: Statistic) -> Result<Parameters, String> {
    let (targets, actual) = (Targets::actual(turns), mean(turns, |turn| turn.actual(third)));
    let mut fitted = START;
    let mut residual = |h: f64| {
        let turns = PreparedTurns::new(turns, form, h);
        fitted = match_both(&turns, targets, Some(fitted))?;
        Ok::<_, String>(projected(&turns, fitted, third) - actual)
    };
    let no_root = || format!("no heave from 0 to 2 projects the actual {third} as well");
    let sign = residual(0.0)?.signum();
    let scan = (1..=20).map(|tenths| f64::from(tenths) / 10.0).map_while(|h| Some((h, residual(h).ok()?)));
    let (high, _) = { scan }.find(|(_, residual)| residual.signum() != sign).ok_or_else(no_root)?;
    bisect(high - 0.1, high, |h| Some(-sign * residual(h).ok()?)).ok_or_else(no_root)?;
    Ok(fitted)
}

/// For a function that is negative at `low` and positive at `high`. The result is where it was last called.
fn bisect(mut low: f64, mut high: f64, mut function: impl FnMut(f64) -> Option<f64>) -> Option<f64> {
    loop {
        let middle = f64::midpoint(low, high);
        *(if function(middle)? < 0.0 { &mut low } else { &mut high }) = middle;
        if high - low < 1e-10 {
            return Some(middle);
        }
    }
}
