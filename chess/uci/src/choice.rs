//! From probabilities to one move.

use playlike_chess::shakmaty::Move;
use rand::Rng;
use rand::seq::IndexedRandom;

/// `moves` come likeliest first, and there must be one.
pub fn choose(moves: &[(Move, f64)], temperature: f64, rng: &mut impl Rng) -> Move {
    let weight = |&(_, probability): &(Move, f64)| (probability / moves[0].1).powf(temperature.recip());
    if temperature == 0.0 { moves[0].0 } else { moves.choose_weighted(rng, weight).unwrap_or(&moves[0]).0 }
}
