//! The features of a move's value. Player files store a weight for each, in this order.

use nalgebra::SVector;
use playlike_chess::shakmaty::{Move, Position};
use playlike_chess::{Clock, Decision, Prediction, Situation, ValueWeights};

use crate::{Exclusions, MoveValues, Values};

pub type Features = SVector<f64, { ValueWeights::COUNT }>;

/// The place of one of them.
pub(super) const POINTS_LOST: usize = 5;

/// A move that does not mate counts as a mate in so many.
const SLOWEST_MATE: i16 = 10;

/// Of a position that an engine values at so many centipawns, by the curve that Lichess fitted to its games.
pub fn expected_score(centipawns: i16) -> f64 {
    1.0 / (1.0 + (-0.003_682 * f64::from(centipawns)).exp())
}

pub(super) fn is_opening(situation: &Situation) -> bool {
    situation.past.is_whole_game() && situation.ply() < Decision::FIRST_PLIES
}

/// For each of `values`' moves. The first feature is the move's log-probability.
pub fn features(situation: &Situation, prediction: &Prediction, values: &MoveValues) -> Vec<Features> {
    let (best, decided) = (values.best(), Exclusions::default().decided as i16);
    let is_hurried = situation.clock.is_some_and(|clock| clock <= Clock::TIME_TROUBLE);
    let moves_to_mate =
        |value| f64::from(Values::mate(value).filter(|&it| it > 0).unwrap_or(SLOWEST_MATE).min(SLOWEST_MATE));
    let earlier = situation.repeatable_positions();
    let of_move = |(place, &legal): (usize, &Move)| {
        let (value, delta) = (values.values.last()[place], values.values.delta[place]);
        let only_if = |holds: bool, feature: f64| if holds { feature } else { 0.0 };
        let repeats = situation.position.clone().play(legal).is_ok_and(|after| earlier.contains(&after));
        Features::from([
            prediction.probability_of(legal).max(1e-12).ln(),
            // People weigh a loss differently once the game is decided.
            only_if(best.abs() <= decided, delta),
            only_if(best > decided, delta),
            only_if(best < -decided, delta),
            // They tell small losses apart better than large ones.
            delta.sqrt(),
            4.0 * (expected_score(best) - expected_score(value)),
            values.values.swing[place],
            (moves_to_mate(value) / moves_to_mate(best)).ln(),
            // A network sees too few past moves to know of a repetition, which the side that leads avoids.
            only_if(repeats, 2.0 * expected_score(best) - 1.0),
            only_if(is_opening(situation), delta.sqrt()),
            only_if(is_hurried, delta.sqrt()),
        ])
    };
    values.moves.iter().enumerate().map(of_move).collect()
}
