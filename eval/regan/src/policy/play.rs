//! What a clone needs beyond the likeliest probabilities, to play at its person's strength.
//!
//! At depth 6, many of a strong player's apparent errors are the engine's own. A clone that copies their number makes
//! real ones. `benchmarks/strength` and `benchmarks/conversion` measure what these constants do.

use playlike_chess::shakmaty::Move;
use playlike_chess::{Rating, Situation};

use super::features::{Features, POINTS_LOST, is_opening};
use crate::{Exclusions, MoveValues, ReganError, Source, Valuer};

/// Each table runs straight between its ratings, and is level beyond them.
type ByRating = [(f64, f64)];

/// The extra weight on the points that a move gives away.
const CARE: &ByRating = &[(1000.0, -0.5), (1500.0, 0.0), (1900.0, 1.2), (2300.0, 5.0), (2800.0, 16.0)];
/// What a deeper search's best move adds to its logit. No weight on shallow values makes a clone as strong as a master.
const TRUST: &ByRating = &[(1900.0, 0.0), (2300.0, 1.5), (2800.0, 4.5)];
/// The built-in search misses most of a network's errors. Raised to these powers, its policy loses as much as people do
/// by an engine's values, up to a rating of about 2000. `benchmarks/value-weights` fits them.
const SHARPNESS: &ByRating = &[(1000.0, 0.97), (1900.0, 1.63), (2800.0, 2.5)];

fn at(table: &ByRating, Rating(rating): Rating) -> f64 {
    let rating = f64::from(rating).clamp(table[0].0, table[table.len() - 1].0);
    let &[(low, from), (high, to)] =
        table.array_windows().find(|[_, (high, _)]| rating <= *high).expect("it was clamped");
    from + (to - from) * (rating - low) / (high - low)
}

pub struct Adjustment {
    power: f64,
    care: f64,
    /// A move, and what its logit gains.
    advice: Option<(Move, f64)>,
}

impl Adjustment {
    pub const NONE: Self = Self { power: 1.0, care: 0.0, advice: None };

    pub fn in_play(valuer: &dyn Valuer, situation: &Situation, values: &MoveValues) -> Result<Self, ReganError> {
        // So that openings keep their proportions.
        if is_opening(situation) {
            return Ok(Self::NONE);
        }
        let (power, when_won) = match valuer.source() {
            Source::Engine => (1.0, 1.5),
            Source::Search => (at(SHARPNESS, situation.rating), 3.0),
        };
        // Without more care there, a clone finishes fewer won games than its person.
        let is_won = i32::from(values.best()) > Exclusions::default().decided.into();
        let (care, trust) =
            (at(CARE, situation.rating) + if is_won { when_won } else { 0.0 }, at(TRUST, situation.rating));
        let advised = if trust > 0.0 { valuer.second_opinion(situation)? } else { None };
        Ok(Self { power, care, advice: advised.map(|best| (best, trust)) })
    }

    pub(super) fn of_logit(&self, logit: f64, legal: Move, features: &Features) -> f64 {
        match self.advice {
            Some((advised, trust)) if advised == legal => self.power * logit + trust,
            _ => self.power * logit - self.care * features[POINTS_LOST],
        }
    }
}
