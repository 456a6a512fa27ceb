//! How one person uses their time, in a few numbers.

use playlike_chess::{Clock, Decision, Prediction};
use serde::{Deserialize, Serialize};

/// Each mean is pulled towards zero by so many imagined moves.
const PSEUDO_COUNT: f32 = 5.0;
const LAST_MINUTE: Clock = Clock(60_000);

/// Means of [`excess`] over kinds of move, its spread, and the share of instant moves. Stored models depend on their order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pace(pub(super) [f32; Self::COUNT]);

/// The log(1 + seconds) of an even share of the time that is left.
pub(super) fn allowance(clock: Clock, increment: f64) -> f32 {
    (clock.seconds() / 40.0 + increment).ln_1p() as f32
}

/// How much longer than that a move took, in logarithms. It is alike from one time control to another.
pub(super) fn excess(think_time: Clock, clock: Clock, increment: f64) -> f32 {
    think_time.seconds().ln_1p() as f32 - allowance(clock, increment)
}

struct Timed {
    excess: f32,
    seconds: f64,
    ply: u16,
    /// Of the likeliest move.
    certainty: f64,
    clock: Clock,
}

impl Pace {
    pub(super) const COUNT: usize = 12;

    /// `None` if no move was timed. Time trouble is left out, so that the pace does not depend on the filter.
    pub fn of(decisions: &[Decision], predictions: &[Prediction]) -> Option<Self> {
        let timed = |(Decision { situation, think_time, ply, .. }, prediction): (&Decision, &Prediction)| {
            let (time, clock, certainty) = ((*think_time)?, situation.clock?, prediction.moves.first()?.1);
            let excess = excess(time, clock, situation.conditions.increment());
            let seconds = time.seconds();
            (clock > Clock::TIME_TROUBLE).then_some(Timed { excess, seconds, ply: *ply, certainty, clock })
        };
        let moves = Vec::from_iter(decisions.iter().zip(predictions).filter_map(timed));
        let mean = |holds: &dyn Fn(&Timed) -> bool, value: &dyn Fn(&Timed) -> f32| {
            let own = moves.iter().filter(|each| holds(each));
            own.clone().map(value).sum::<f32>() / (own.count() as f32 + PSEUDO_COUNT)
        };
        let overall = mean(&|_| true, &|each| each.excess);
        let above_overall = |holds: &dyn Fn(&Timed) -> bool| 2.0 * mean(holds, &|each| each.excess - overall);
        (!moves.is_empty()).then(|| {
            Self([
                2.0 * overall,
                above_overall(&|each| each.ply < 10),
                above_overall(&|each| (10..20).contains(&each.ply)),
                above_overall(&|each| (20..40).contains(&each.ply)),
                above_overall(&|each| (40..70).contains(&each.ply)),
                above_overall(&|each| each.ply >= 70),
                above_overall(&|each| each.ply >= 10 && each.certainty > 0.8),
                above_overall(&|each| each.ply >= 10 && each.certainty < 0.3),
                above_overall(&|each| each.clock < LAST_MINUTE),
                4.0 * (mean(&|_| true, &|each| (each.excess - overall).powi(2)).sqrt() - 0.7),
                4.0 * mean(&|each| each.ply >= 10, &|each| f32::from(each.seconds < 0.5)),
                (moves.len().min(1000) as f32 / 300.0).ln() / 2.0,
            ])
        })
    }
}
