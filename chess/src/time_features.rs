//! The site, the speed and the clocks as a network's inputs. Each is about 1 in size, and 0 where it is unknown.
//!
//! Stored models depend on every value and on their order.

use crate::{Clock, Site, Situation};

pub const CONDITION_FEATURES: usize = 15;
/// Online games are seldom slower, so a network knows nothing of more time than this.
const MOST_SECONDS: f64 = 3600.0;

pub fn condition_features(situation: &Situation) -> [f32; CONDITION_FEATURES] {
    let Situation { conditions, clock, opponent_clock, rating, .. } = *situation;
    let [lichess, chess_com] = [Site::Lichess, Site::ChessCom].map(|site| f64::from(conditions.site == Some(site)));
    let (duration, increment) = (conditions.duration(), conditions.increment().min(30.0));
    let [own, other] = [clock, opponent_clock].map(|clock| clock.map(Clock::seconds));
    let logarithm = |seconds: Option<f64>| seconds.map_or(0.0, |seconds| seconds.min(MOST_SECONDS).ln_1p() - 5.0);
    // An increment takes most of the fear out of a low clock.
    let hurry = |seconds: Option<f64>, scale: f64| {
        seconds.map_or(0.0, |seconds| 3.0 * (-(seconds + 5.0 * increment) / scale).exp())
    };
    [
        lichess,
        chess_com,
        chess_com * (f64::from(rating.0.clamp(600, 3200)) - 1600.0) / 800.0,
        duration.is_some().into(),
        logarithm(duration),
        increment.ln_1p(),
        own.is_some().into(),
        logarithm(own),
        hurry(own, 10.0),
        hurry(own, 40.0),
        own.zip(duration).map_or(0.0, |(own, duration)| 2.0 * (1.0 - own / duration.max(1.0)).max(0.0)),
        other.is_some().into(),
        logarithm(other),
        hurry(other, 15.0),
        own.and(other).map_or(0.0, |_| logarithm(own) - logarithm(other)),
    ]
    .map(|value| value as f32)
}
