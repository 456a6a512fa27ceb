//! When a player errs: by phase, by the time that is left, and by the time that the move took.

use std::collections::{BTreeMap, BTreeSet};

use playlike_chess::Clock;
use playlike_eval::Phase;
use serde::Serialize;

use crate::{Kind, Rate, Reviewed};

/// Each with the seconds that it lies under.
type Bands = [(&'static str, f64)];

const TIME_LEFT: &Bands = &[
    ("under 10 seconds", 10.0),
    ("10 to 30 seconds", 30.0),
    ("30 to 60 seconds", 60.0),
    ("1 to 3 minutes", 180.0),
    ("over 3 minutes", f64::INFINITY),
];
const TIME_TAKEN: &Bands =
    &[("under 2 seconds", 2.0), ("2 to 5 seconds", 5.0), ("5 to 15 seconds", 15.0), ("longer", f64::INFINITY)];

#[derive(Serialize)]
pub struct Errors {
    pub when: &'static str,
    #[serde(flatten)]
    pub rate: Rate,
}

/// A group with no moves is left out, so the last two are empty for games without clocks.
#[derive(Serialize)]
pub struct Breakdown {
    pub all: Rate,
    pub by_kind: BTreeMap<Kind, Rate>,
    pub by_phase: Vec<Errors>,
    pub by_time_left: Vec<Errors>,
    pub by_time_taken: Vec<Errors>,
}

pub(crate) const PHASES: [&str; 3] = ["opening", "middlegame", "endgame"];

pub(crate) fn phase(reviewed: &Reviewed) -> &'static str {
    match Phase::of(reviewed.decision) {
        Phase::FirstPlies | Phase::Opening => PHASES[0],
        Phase::Middlegame => PHASES[1],
        Phase::Endgame => PHASES[2],
    }
}

impl Breakdown {
    /// There must be a move, and a game's moves must be together.
    pub fn of(moves: &[&Reviewed]) -> Self {
        let errors = |when: &'static str, name_of: &dyn Fn(&Reviewed) -> Option<&'static str>| {
            let own = Vec::from_iter(moves.iter().copied().filter(|each| name_of(each) == Some(when)));
            (!own.is_empty()).then(|| Errors { when, rate: Rate::of(&own, |_| true) })
        };
        let by_time = |bands: &'static Bands, time: fn(&Reviewed) -> Option<Clock>| {
            let band = |each: &Reviewed| {
                let seconds = time(each)?.seconds();
                bands.iter().find(|&&(_, limit)| seconds < limit).map(|&(name, _)| name)
            };
            bands.iter().filter_map(|&(when, _)| errors(when, &band)).collect()
        };
        let kinds = BTreeSet::from_iter(moves.iter().flat_map(|each| &each.slips).map(|slip| slip.kind));
        Self {
            all: Rate::of(moves, |_| true),
            by_kind: kinds.into_iter().map(|kind| (kind, Rate::of(moves, |slip| slip.kind == kind))).collect(),
            by_phase: PHASES.into_iter().filter_map(|when| errors(when, &|each| Some(phase(each)))).collect(),
            by_time_left: by_time(TIME_LEFT, |each| each.decision.situation.clock),
            by_time_taken: by_time(TIME_TAKEN, |each| each.decision.think_time),
        }
    }
}
