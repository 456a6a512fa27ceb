//! The Intrinsic Performance Rating: the rating that some moves are worth, whatever their games' results.

use playlike_core::seed::Seed;
use playlike_eval::Statistic;
use rand::seq::IndexedRandom;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::fit::{PreparedTurns, Targets, match_asd, match_both};
use crate::turn::count_games;
use crate::{Form, Parameters, Scaling, Sums, Turn, Values};

/// Beyond the strongest people, at shallow depths.
const FALLIBLE_S: f64 = 0.2;

/// Fixed turns on which all parameters are compared, so that it does not count how hard a player's own were.
/// Each is its moves' values at the last depth.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Reference(Vec<Vec<i16>>);

impl Reference {
    pub fn of<'a>(turns: impl IntoIterator<Item = &'a Turn>) -> Self {
        Self(turns.into_iter().map(|turn| turn.values.last().into()).collect())
    }

    pub(crate) fn drawn(turns: &[&Turn], count: usize, seed: Seed) -> Self {
        Self::of(turns.sample(&mut seed.rng(), count).copied())
    }

    /// Regan's AE: the scaled difference that `parameters` project here.
    pub fn average_error(&self, parameters: Parameters, scaling: Scaling) -> f64 {
        let error = |centipawns: &Vec<i16>| {
            let values = Values::new(centipawns.clone(), centipawns.len(), scaling);
            let log_p = Form::default().log_probabilities(&values, parameters);
            log_p.iter().zip(&values.delta).map(|(log_p, delta)| log_p.exp() * delta).sum()
        };
        self.0.par_iter().map(error).collect::<Vec<f64>>().iter().sum::<f64>() / self.0.len() as f64
    }
}

impl From<Reference> for Vec<String> {
    fn from(Reference(turns): Reference) -> Self {
        turns.iter().map(|values| Vec::from_iter(values.iter().map(i16::to_string)).join(" ")).collect()
    }
}

impl TryFrom<Vec<String>> for Reference {
    type Error = std::num::ParseIntError;

    fn try_from(turns: Vec<String>) -> Result<Self, Self::Error> {
        turns.iter().map(|values| values.split(' ').map(str::parse).collect()).collect::<Result<_, _>>().map(Self)
    }
}

/// `IPR = intercept - slope AE`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct IprLine {
    pub intercept: f64,
    pub slope: f64,
}

/// All that turns moves into a rating.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IprCalibration {
    pub line: IprLine,
    /// The bands' mean, for a player whose own cannot be fitted.
    pub usual_c: f64,
    pub scaling: Scaling,
    pub reference: Reference,
}

#[derive(Clone, Debug, Serialize)]
pub struct Ipr {
    pub ipr: f64,
    /// Two standard deviations each way, were turns independent. The calibration's own error is not in it.
    pub low: f64,
    pub high: f64,
    /// With Regan's allowance for their dependence.
    pub low_adjusted: f64,
    pub high_adjusted: f64,
    pub games: usize,
    pub turns: usize,
    pub s: f64,
    pub c: f64,
    pub ae: f64,
    /// Whether no `s` and `c` matched both statistics, so that `c` was held and only scaled difference matched.
    pub c_was_held: bool,
}

impl Ipr {
    pub(crate) fn widened(self, by: f64) -> Self {
        let [low, low_adjusted] = [self.low, self.low_adjusted].map(|low| low - by);
        Self { low, low_adjusted, high: self.high + by, high_adjusted: self.high_adjusted + by, ..self }
    }
}

impl IprCalibration {
    /// There must be a turn.
    pub fn rate(&self, turns: &[&Turn]) -> Ipr {
        self.rate_at(turns, Targets::actual(turns))
    }

    /// Of a player who would reach `targets` on these turns.
    pub(crate) fn rate_at(&self, turns: &[&Turn], targets: Targets) -> Ipr {
        let prepared = PreparedTurns::new(turns, Form::default(), 0.0);
        let fitted = match_both(&prepared, targets, None).ok();
        let parameters = fitted.unwrap_or_else(|| match_asd(&prepared, targets, self.usual_c));
        let ae = self.reference.average_error(parameters, self.scaling);
        let ipr = self.line.intercept - self.line.slope * ae;
        // A few flawless moves fit a player who never errs, and whose range would be a point.
        let fallible = fitted.unwrap_or(Parameters { s: parameters.s.max(FALLIBLE_S), ..parameters });
        let own = Sums::of_model(turns, Form::default(), fallible).projection(Statistic::Asd);
        let reach = 2.0 * self.line.slope * own.sigma;
        Ipr {
            ipr,
            low: ipr - reach,
            high: ipr + reach,
            low_adjusted: ipr - own.k * reach,
            high_adjusted: ipr + own.k * reach,
            games: count_games(turns),
            turns: turns.len(),
            s: parameters.s,
            c: parameters.c,
            ae,
            c_was_held: fitted.is_none(),
        }
    }

    pub(crate) fn is_sane(&self) -> bool {
        self.line.slope > 0.0 && self.usual_c > 0.0 && self.scaling.0 >= 0.0 && !self.reference.0.is_empty()
    }
}
