//! Where a player's time goes.

use playlike_chess::Clock;
use serde::Serialize;

use crate::Reviewed;
use crate::breakdown::{PHASES, phase};
use crate::repertoire::mean_score;

#[derive(Serialize)]
pub struct TimeUse {
    /// Those with clocks.
    pub games: usize,
    /// In which the clock fell under 30 seconds, and under a fifth of what it began with.
    pub games_in_time_trouble: usize,
    /// From 0 to 1, in those games and in the others.
    pub score_in_time_trouble: Option<f64>,
    pub score_otherwise: Option<f64>,
    pub phases: Vec<PhaseTime>,
}

#[derive(Serialize)]
pub struct PhaseTime {
    pub phase: &'static str,
    pub median_seconds: f64,
    /// Of all the time that was used.
    pub share: f64,
}

impl TimeUse {
    /// `None` if no move was timed. A game's moves must be together.
    pub fn of(moves: &[&Reviewed]) -> Option<Self> {
        let timed = Vec::from_iter(moves.iter().filter_map(|&each| Some((each, each.decision.think_time?.seconds()))));
        let total: f64 = timed.iter().map(|(_, seconds)| seconds).sum();
        let of_phase = |name: &'static str| {
            let mut own = Vec::from_iter(timed.iter().filter(|(each, _)| phase(each) == name).map(|&(_, time)| time));
            own.sort_by(f64::total_cmp);
            let share = own.iter().sum::<f64>() / total;
            own.get(own.len() / 2).map(|&median_seconds| PhaseTime { phase: name, median_seconds, share })
        };
        let is_short = |(each, _): &(&Reviewed, f64)| {
            let (clock, control) = (each.decision.situation.clock, each.decision.situation.conditions.time_control);
            clock
                .zip(control)
                .is_some_and(|(clock, control)| clock < Clock::TIME_TROUBLE.min(Clock(control.base.0 / 5)))
        };
        let (short, others): (Vec<_>, Vec<_>) =
            timed.chunk_by(|a, b| a.0.game.id == b.0.game.id).partition(|game| game.iter().any(is_short));
        let score = |games: &[&[(&Reviewed, f64)]]| mean_score(games.iter().map(|it| (it[0].0.game, it[0].0.side())));
        (total > 0.0).then(|| Self {
            games: short.len() + others.len(),
            games_in_time_trouble: short.len(),
            score_in_time_trouble: score(&short),
            score_otherwise: score(&others),
            phases: PHASES.into_iter().filter_map(of_phase).collect(),
        })
    }
}
