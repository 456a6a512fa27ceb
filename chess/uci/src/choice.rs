//! From probabilities to one move.

use playlike_chess::shakmaty::Move;
use rand::Rng;
use rand::seq::IndexedRandom;

/// A move under this share of the likeliest's weight is never played. A model spreads some probability
/// over moves that no person would consider, and one of those would lose most games.
const LEAST_WEIGHT: f64 = 0.03;

/// `moves` come likeliest first, and there must be one.
pub fn choose(moves: &[(Move, f64)], temperature: f64, rng: &mut impl Rng) -> (Move, f64) {
    let weight = |&(_, probability): &(Move, f64)| {
        Some((probability / moves[0].1).powf(temperature.recip())).filter(|&it| it >= LEAST_WEIGHT).unwrap_or(0.0)
    };
    if temperature == 0.0 { moves[0] } else { moves.choose_weighted(rng, weight).copied().unwrap_or(moves[0]) }
}
