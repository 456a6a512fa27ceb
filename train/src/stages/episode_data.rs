//! What episodes are drawn from: the prototypes' games, with the frozen network's predictions.

use std::collections::HashSet;

use playlike_chess::{Decision, Prediction, Predictor, ThinkTime};
use playlike_core::seed::Seed;
use playlike_data::batches::{Split, SplitFilter};
use playlike_data::{History, Window};
use playlike_model::{Observation, Pace, THINK_FEATURES, think_features};
use rand::RngExt;
use rayon::prelude::*;

use super::hiding::hide_some_conditions;

/// A timed move is shown the pace of one such run of the person's other positions.
const POSITIONS_FOR_A_PACE: usize = 800;
/// Of timed moves that are shown no pace, and of those that are shown no earlier times of their game.
const SHARE_HIDDEN: f64 = 0.15;

pub struct Person {
    /// In the order that they were made.
    pub observations: Vec<Observation>,
    pub is_validation: Vec<bool>,
}

pub struct TimedMove {
    pub features: [f32; THINK_FEATURES],
    pub bin: usize,
}

impl Person {
    /// With their timed moves, for training and for validation. `predictor` plays as them.
    pub fn read(
        mut history: History,
        positions: usize,
        predictor: &dyn Predictor,
        split_filter: &SplitFilter,
    ) -> (Self, [Vec<TimedMove>; 2]) {
        history.retain(|game| !split_filter.test_players.plays_in(game));
        let validation_games = history.games().filter(|game| split_filter.admits(game, Split::Validation));
        let validation_games = HashSet::<_>::from_iter(validation_games.map(|game| game.id));
        let decisions = history.with_openings(&history.decisions(Window::Recent, positions));
        let predictions = predictor.predict(&Vec::from_iter(decisions.iter().map(|each| &each.situation)));
        let is_validation = Vec::from_iter(decisions.iter().map(|each| validation_games.contains(&each.game)));
        let mut timed = [Vec::new(), Vec::new()];
        for (each, &is_validation) in timed_moves(&decisions, &predictions).into_iter().zip(&is_validation) {
            timed[usize::from(is_validation)].extend(each);
        }
        (Self { observations: Observation::of_history(&decisions, &predictions), is_validation }, timed)
    }

    pub fn has_two_games(&self) -> bool {
        self.observations.last().is_some_and(|last| last.game > 0)
    }

    /// The first place of the game that `place` is in, or of the second game if that is the first.
    pub fn first_of_game(&self, place: usize) -> usize {
        self.observations.partition_point(|each| each.game < self.observations[place].game.max(1))
    }
}

/// One for each decision, where it was timed.
fn timed_moves(decisions: &[Decision], predictions: &[Prediction]) -> Vec<Option<TimedMove>> {
    let run = POSITIONS_FOR_A_PACE.min(decisions.len().div_ceil(2)).max(1);
    let paces = Vec::from_iter(
        decisions.chunks(run).zip(predictions.chunks(run)).map(|(own, expected)| Pace::of(own, expected)),
    );
    let timed = |(place, (decision, prediction)): (usize, (&Decision, &Prediction))| {
        let (bin, seed) = (ThinkTime::bin_of(decision.think_time?), Seed(decision.game.0).nth(decision.ply.into()));
        let (mut rng, mut situation) = (seed.named("pace").rng(), decision.situation.clone());
        let other_run = (place / run + rng.random_range(1..paces.len().max(2))) % paces.len();
        let pace = paces[other_run].as_ref().filter(|_| other_run != place / run && !rng.random_bool(SHARE_HIDDEN));
        if rng.random_bool(SHARE_HIDDEN) {
            // As for a position that a user types, which has no earlier times and may lack more.
            situation.past = situation.past.with_clocks(Default::default());
            hide_some_conditions(&mut situation, seed);
        }
        Some(TimedMove { features: think_features(&situation, prediction, &[decision.played], pace)[0], bin })
    };
    decisions.par_iter().zip(predictions).enumerate().map(timed).collect()
}
