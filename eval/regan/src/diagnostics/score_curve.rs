//! The score that a position's value leads to, and how far the error bars of its fit can be trusted.

use rand::seq::IndexedRandom;
use rayon::prelude::*;
use statrs::statistics::Statistics;

use super::figure::spelt;
use super::{Curve, Diagnostic, Estimate, Figure, Look, View};
use crate::Turn;
use crate::turn::{grouped, mean_rating};

/// In pawns.
const BIN_WIDTH: f64 = 0.05;
const BINS_EACH_SIDE: usize = 200;
const RESAMPLES: u64 = 1000;

/// Each turn's bin, and the mover's score.
type Outcomes = Vec<(usize, f64)>;

#[derive(Clone, Copy, PartialEq)]
enum Weighting {
    /// By each bin's number of turns.
    XSide,
    /// By the inverse variance of its mean score.
    YSide,
}

/// `e(v) = A + (1 - 2A) / (1 + exp(-B v))`.
#[derive(Clone, Copy)]
struct Logistic {
    a: f64,
    b: f64,
}

impl Logistic {
    /// `e`, and its slopes in `A` and `B`.
    fn at(self, value: f64) -> [f64; 3] {
        let rise = 1.0 / (1.0 + (-self.b * value).exp());
        [self.a + (1.0 - 2.0 * self.a) * rise, 1.0 - 2.0 * rise, (1.0 - 2.0 * self.a) * rise * (1.0 - rise) * value]
    }
}

struct Fitted {
    curve: Logistic,
    r_squared: f64,
    /// Of `B`, as the regression has it.
    error: f64,
}

fn outcomes(turns: &[&Turn]) -> Outcomes {
    let bin = |turn: &Turn| (f64::from(turn.value()) / 100.0 / BIN_WIDTH).round() + BINS_EACH_SIDE as f64;
    let turns = turns.iter().filter(|turn| turn.value().abs() <= 1000);
    turns.filter_map(|turn| Some((bin(turn) as usize, turn.score()?))).collect()
}

/// By Gauss and Newton's method. `None` if it does not settle.
fn fit<'a>(outcomes: impl Iterator<Item = &'a (usize, f64)>, weighting: Weighting) -> Option<Fitted> {
    let mut sums = [[0.0; 2]; 2 * BINS_EACH_SIDE + 1];
    outcomes.for_each(|&(bin, score)| sums[bin] = [sums[bin][0] + 1.0, sums[bin][1] + score]);
    let bins = sums.iter().enumerate().filter(|(_, [count, _])| *count > 0.0);
    // Each has a value, a number of turns and a mean score.
    let bins = Vec::from_iter(
        bins.map(|(bin, [count, sum])| [(bin as f64 - BINS_EACH_SIDE as f64) * BIN_WIDTH, *count, sum / count]),
    );

    let mut curve = Logistic { a: 0.05, b: 0.6 };
    for step in 0..300 {
        let sum = |term: &dyn Fn([f64; 3], f64) -> f64| {
            let weighted = |&[value, count, score]: &[f64; 3]| {
                let at @ [e, ..] = curve.at(value);
                term(at, score) * count / if weighting == Weighting::YSide { (e * (1.0 - e)).max(1e-6) } else { 1.0 }
            };
            bins.iter().map(weighted).sum::<f64>()
        };
        let (aa, ab, bb) = (sum(&|[_, a, _], _| a * a), sum(&|[_, a, b], _| a * b), sum(&|[.., b], _| b * b));
        let (pull_a, pull_b) = (sum(&|[e, a, _], score| a * (score - e)), sum(&|[e, _, b], score| b * (score - e)));
        let determinant = aa * bb - ab * ab;
        let move_a = ((bb * pull_a - ab * pull_b) / determinant).clamp(-curve.a, (0.5 - curve.a) / 2.0);
        let move_b = ((pull_b - ab * move_a) / bb).max(-curve.b / 2.0).min(curve.b);
        if move_a.abs().max(move_b.abs()) < 1e-7 && determinant > 0.0 && bins.len() > 2 {
            let (left, mean) = (sum(&|[e, ..], score| (score - e).powi(2)), sum(&|_, score| score) / sum(&|_, _| 1.0));
            let error = (left / (bins.len() - 2) as f64 * aa / determinant).sqrt();
            return Some(Fitted { curve, r_squared: 1.0 - left / sum(&|_, score| (score - mean).powi(2)), error });
        }
        // Full steps can circle the solution when the weights move with it.
        let damping = if step < 20 { 1.0 } else { 0.5 };
        curve = Logistic { a: curve.a + damping * move_a, b: curve.b + damping * move_b };
        (curve.a + curve.b).is_finite().then_some(())?;
    }
    None
}

pub(super) fn score_curve(view: &View) -> Diagnostic {
    let games = Vec::from_iter(grouped(&view.all, |turn| turn.game).values().map(|turns| outcomes(turns)));
    let bootstrap = |weighting| {
        let resampled = |number| {
            let mut random = view.study.seed.named("score curve").nth(number).rng();
            Some(fit(games.iter().filter_map(|_| games.choose(&mut random)).flatten(), weighting)?.curve.b)
        };
        (0..RESAMPLES).into_par_iter().filter_map(resampled).collect::<Vec<f64>>().std_dev()
    };
    let fits = [Weighting::XSide, Weighting::YSide]
        .map(|each| fit(games.iter().flatten(), each).map(|fitted| (fitted, bootstrap(each))));
    let column = |name, value: fn(&(Fitted, f64)) -> f64| {
        Curve::in_order(name, fits.iter().map(|fit| fit.as_ref().map(value).map(Estimate::exact)))
    };
    let columns = [
        column("A", |(fit, _)| fit.curve.a),
        column("B", |(fit, _)| fit.curve.b),
        column("R²", |(fit, _)| fit.r_squared),
        column("error of B, by the regression", |(fit, _)| fit.error),
        column("by 1,000 resamples of games", |&(_, resampled)| resampled),
    ];

    // Half a pawn wide, to be read by eye.
    let coarse =
        |&(bin, score): &(usize, f64)| (((bin as f64 - BINS_EACH_SIDE as f64) / 10.0).round() as i32, 100.0 * score);
    let to_move = Curve::binned("side to move", 0.5, games.iter().flatten().map(coarse));
    let waiting = Curve::binned(
        "the other side",
        0.5,
        games.iter().flatten().map(coarse).map(|(bin, score)| (-bin, 100.0 - score)),
    );
    let line = fits[0].iter().flat_map(|(fit, _)| {
        to_move.points.iter().map(|&(value, _)| (value, Estimate::exact(100.0 * fit.curve.at(value)[0])))
    });
    let line = Curve::new("fitted", line);
    let of_band = |(_, turns): (u16, Vec<&Turn>)| {
        let fitted = fit(outcomes(&turns).iter(), Weighting::YSide)?;
        Some((
            mean_rating(&turns).round(),
            Estimate { value: fitted.curve.b, error: Some(fitted.error), count: Some(turns.len()) },
        ))
    };
    let ours = match &fits {
        [Some((x, x_resampled)), Some((y, y_resampled))] => {
            let excess = |&(bin, score): &(usize, f64)| {
                200.0 * (score - x.curve.at((bin as f64 - BINS_EACH_SIDE as f64) * BIN_WIDTH)[0])
            };
            format!(
                "At the same value, the mover's score minus the other side's is {} points. Resampling games gives {:.1} times \
                 the X-side error, and {:.1} times the Y-side one: the turns of a game share one result.",
                spelt(Estimate::mean(games.iter().flatten().map(excess)), 1, ""),
                x_resampled / x.error,
                y_resampled / y.error
            )
        }
        _ => "Too few games have results for the curve to be fitted.".into(),
    };
    Diagnostic {
        id: "score-curve",
        title: "Score curve",
        definition: "The mean score from positions of each value, and the fit of A + (1 − 2A) / (1 + exp(−B v)) to bins of \
                     0.05 pawns. The X-side fit weights a bin by its turns, and the Y-side one by its inverse variance.",
        regan: "B depends on rating, and the mover scores 2 to 3 points less. The X-side error of B was off from the \
                bootstrap's by a factor of 2, and the Y-side one agreed.",
        ours,
        figures: vec![
            Figure::new("Score, %", "value of the position, pawns", 1, [to_move, waiting, line]),
            Figure::new(
                "B, by the Y-side fit",
                "rating",
                3,
                [Curve::new("B", view.bands(&view.all).into_iter().filter_map(of_band))],
            ),
            Figure::new("The fits", "weights", 4, columns).over(["X-side", "Y-side"]).shown_as(Look::Table),
        ],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_weightings_recover_a_planted_curve() {
        for planted in [Logistic { a: 0.08, b: 1.1 }, Logistic { a: 0.0, b: 0.3 }] {
            let outcomes = Vec::from_iter((100..300).map(|bin| (bin, planted.at((bin as f64 - 200.0) * BIN_WIDTH)[0])));
            for weighting in [Weighting::XSide, Weighting::YSide] {
                let Fitted { curve, r_squared, error } = fit(outcomes.iter(), weighting).unwrap();
                assert!((curve.a - planted.a).abs() + (curve.b - planted.b).abs() + error + (1.0 - r_squared) < 1e-5);
            }
        }
    }
}
