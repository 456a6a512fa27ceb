//! A rating from how much some moves resemble those of weak, middling and strong people.
//!
//! An IPR counts only what the moves lose. A network also knows which sound moves each kind of player prefers.

use playlike_chess::{Decision, Rating, Situation};
use playlike_coach::Estimate;
use playlike_model::MoveModel;
use playlike_regan::Turn;

/// The line through training people's ratings, which `benchmarks/rating-estimators` fits: for each rating, the slope
/// on the mean log-probability that `starter` gives the moves there.
const SLOPES: [(Rating, f64); 3] = [(Rating(1000), -3080.0), (Rating(1800), -4614.0), (Rating(2600), 6759.0)];
const INTERCEPT: f64 = 345.0;
/// How far the line missed people that it was not fitted to.
const PEOPLES_DEVIATION: f64 = 167.0;
/// Nobody is rated higher.
const HIGHEST: f64 = 3500.0;
/// Beyond this, more turns narrow the range by nothing.
const MOST_TURNS: usize = 5000;

/// `reference` must be [`crate::models::reference`]. It is told no rating, clock or site. `None` unless two turns have their games.
pub fn estimate(reference: &dyn MoveModel, turns: &[&Turn]) -> Option<Estimate> {
    let sample = turns.iter().step_by(turns.len().div_ceil(MOST_TURNS).max(1));
    let decisions: Vec<Decision> = sample.filter_map(|turn| turn.decision()).collect();
    let mut worths = vec![INTERCEPT; decisions.len()];
    for (rating, slope) in SLOPES {
        let blind =
            |each: &Decision| Situation { rating, opponent_rating: rating, ..each.situation.without_conditions() };
        let predictions = reference.predict_as(None, &Vec::from_iter(&Vec::from_iter(decisions.iter().map(blind))));
        for ((worth, decision), prediction) in worths.iter_mut().zip(&decisions).zip(predictions) {
            *worth += slope * prediction.probability_of(decision.played).ln();
        }
    }
    let count = Some(worths.len() as f64).filter(|&count| count > 1.0)?;
    let rating = worths.iter().sum::<f64>() / count;
    let variance = worths.iter().map(|worth| (worth - rating).powi(2)).sum::<f64>() / (count - 1.0);
    let reach = 2.0 * PEOPLES_DEVIATION.hypot((variance / count).sqrt());
    let [rating, low, high] = [rating, rating - reach, rating + reach].map(|it| it.clamp(0.0, HIGHEST));
    Some(Estimate { rating, low, high })
}
