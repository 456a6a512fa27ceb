//! Choosing the parameters for some turns.

mod likelihood;
mod moments;
mod prepared;
mod simplex;

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use playlike_eval::Statistic;
use serde::de::{IntoDeserializer, value};
use serde::{Deserialize, Serialize};

pub(crate) use self::moments::{Targets, match_asd, match_both};
pub(crate) use self::prepared::PreparedTurns;
use crate::turn::grouped;
use crate::{Assessment, Form, Parameters, ReganError, Sums, Turn};

const START: Parameters = Parameters::new(0.2, 0.4);
const SENSITIVITY: RangeInclusive<f64> = 1e-4..=100.0;
const CONSISTENCY: RangeInclusive<f64> = 0.05..=5.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// `s` and `c`, so that projected move match and scaled difference equal the actual ones.
    #[default]
    Moments2,
    /// Also `h`, for equal top value.
    Moments3Ev,
    /// Also `h`, for swing.
    Moments3Swing,
    /// `s` and `c` of the highest likelihood.
    Mle2,
    /// Also `h`.
    Mle3,
    /// Also `h` and `eps`.
    Mle3Eps,
    /// `s`, `c` and the peak of the weights over depths, by likelihood.
    DepthWeighted,
    /// `s` and `c`, so that the moves played fall evenly over the percentiles of the projection.
    Percentile,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fit {
    #[serde(flatten)]
    pub parameters: Parameters,
    #[serde(flatten)]
    pub form: Form,
}

impl Fit {
    pub fn sums(&self, turns: &[&Turn]) -> Sums {
        Sums::of_model(turns, self.form, self.parameters)
    }
}

impl Method {
    pub const ALL: [Self; 8] = [
        Self::Moments2,
        Self::Moments3Ev,
        Self::Moments3Swing,
        Self::Mle2,
        Self::Mle3,
        Self::Mle3Eps,
        Self::DepthWeighted,
        Self::Percentile,
    ];

    /// A fit that ends on a bound has failed.
    pub fn fit(self, turns: &[&Turn], form: Form) -> Result<Fit, ReganError> {
        let in_form = |parameters| Fit { parameters, form };
        let fit = match self {
            _ if turns.is_empty() => Err("there are no turns".into()),
            Self::Moments2 => {
                match_both(&PreparedTurns::new(turns, form, 0.0), Targets::actual(turns), None).map(in_form)
            }
            Self::Moments3Ev => moments::with_heave(turns, form, Statistic::Ev).map(in_form),
            Self::Moments3Swing => moments::with_heave(turns, form, Statistic::Swing).map(in_form),
            Self::Mle2 => Ok(in_form(likelihood::at_heave(turns, form, START).0)),
            Self::Mle3 | Self::Mle3Eps => Ok(in_form(likelihood::with_heave(turns, form, self == Self::Mle3Eps))),
            Self::DepthWeighted => Ok(likelihood::over_depths(turns, form)),
            Self::Percentile => Ok(in_form(likelihood::by_percentiles(turns, form))),
        };
        fit.and_then(|fit| require_inside(fit.parameters).and(Ok(fit))).map_err(|problem| ReganError::FitFailed {
            method: self.to_string(),
            problem,
            instead: if self == Self::Mle2 { "moments2" } else { "mle2" },
        })
    }

    /// Each turn is scored by a fit to the games of the other folds.
    pub fn cross_validate(self, turns: &[&Turn], form: Form, folds: usize) -> Result<Assessment, ReganError> {
        let games = Vec::from_iter(grouped(turns, |turn| turn.game).into_values());
        let fold = |fold: usize| {
            let side = |held_out: bool| {
                let games = games.iter().enumerate().filter(|(place, _)| (place % folds == fold) == held_out);
                Vec::from_iter(games.flat_map(|(_, turns)| turns).copied())
            };
            Ok(self.fit(&side(false), form)?.sums(&side(true)))
        };
        Ok((0..folds.min(games.len())).map(fold).sum::<Result<Sums, ReganError>>()?.assessment())
    }
}

/// `(ln s, ln c)`, in which every search moves.
fn logarithms(parameters: Parameters) -> [f64; 2] {
    [parameters.s.ln(), parameters.c.ln()]
}

/// The nearest parameters within the bounds.
fn with_logarithms(base: Parameters, [log_s, log_c]: [f64; 2]) -> Parameters {
    let within = |log: f64, range: RangeInclusive<f64>| log.exp().clamp(*range.start(), *range.end());
    Parameters { s: within(log_s, SENSITIVITY), c: within(log_c, CONSISTENCY), ..base }
}

fn require_inside(Parameters { s, c, .. }: Parameters) -> Result<(), String> {
    let is_inside =
        |value: f64, range: RangeInclusive<f64>| value > 1.001 * range.start() && 1.001 * value < *range.end();
    match is_inside(s, SENSITIVITY) && is_inside(c, CONSISTENCY) {
        true => Ok(()),
        false => Err(format!("it ends on a bound, at s = {s:.4} and c = {c:.4}")),
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Method {
    type Err = value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(name.replace('-', "_").into_deserializer())
    }
}
