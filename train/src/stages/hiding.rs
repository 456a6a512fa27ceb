//! Hiding a training position's conditions at random.
//!
//! A model has to work where they are missing. And since only some sites and players record clocks, it would
//! otherwise take a missing clock for a sign of who is playing.

use playlike_chess::Situation;
use playlike_core::seed::Seed;
use rand::RngExt;

/// Of positions that lose everything, as a bare FEN has. The others lose each part as often.
const SHARE_HIDDEN: f64 = 0.1;

pub fn hide_some_conditions(situation: &mut Situation, seed: Seed) {
    let mut rng = seed.rng();
    let mut hides = || rng.random_bool(SHARE_HIDDEN);
    match (hides(), hides()) {
        (true, _) => *situation = situation.without_conditions(),
        (_, true) => *situation = situation.without_clocks(),
        _ => {}
    }
    situation.opponent_clock.take_if(|_| hides());
    situation.conditions.site.take_if(|_| hides());
    situation.conditions.time_control.take_if(|_| hides());
    // A user may give a clock and nothing about the game's length.
    if hides() {
        (situation.conditions.time_control, situation.conditions.speed) = (None, None);
    }
}
