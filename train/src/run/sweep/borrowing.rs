//! The controls: each test player, predicted by the model of the nearest-rated other one.

use playlike_core::progress::Unit;
use playlike_eval::Method;

use super::support::score_with_memory;
use super::{PlayerResult, Run, Sweep, TestSet};
use crate::TrainError;
use crate::stages::PlayerFitter;

impl Sweep<'_> {
    /// A player who is alone at a budget has nobody to borrow from, and is left out of those rows.
    pub fn score_other_players(&self, results: &mut [PlayerResult]) -> Result<(), TrainError> {
        let Run { config, players, progress, .. } = self.run;
        let methods = Vec::from_iter(config.sweep.rows().into_iter().filter(|&method| method.borrows()));
        if methods.is_empty() {
            return Ok(());
        }
        let (frozen, positions) = (self.frozen(Method::OtherPlayer), config.test.positions.get());
        let task = progress.start("other-player", Unit::Items("players"), 0, Some(results.len() as u64));
        for (own, name) in players.test.iter().enumerate() {
            let test_set = TestSet::new(&self.history_of(name)?.split_off_last(positions), positions, self.judge)?;
            for budget in Vec::from_iter(results[own].fitted.keys().copied()) {
                let others =
                    (0..results.len()).filter(|&other| other != own && results[other].fitted.contains_key(&budget));
                let distance = |&other: &usize| results[other].scores.rating.0.abs_diff(results[own].scores.rating.0);
                let Some(lender) = others.min_by_key(distance) else { continue };
                let embedding = results[lender].fitted[&budget].clone();
                for &method in &methods {
                    let scores = if method == Method::OtherPlayer {
                        test_set.score(&frozen.predictor(Some(&embedding)))?
                    } else {
                        let mut earlier = self.history_of(&players.test[lender])?;
                        earlier.split_off_last(positions);
                        let played = earlier.with_openings(&earlier.decisions(config.adapt.window, budget));
                        let fitter = PlayerFitter::new(frozen, config);
                        score_with_memory(&fitter, &embedding, config.adapt.memory.kind(), &played, None, &test_set)?
                    };
                    results[own].scores.scores.insert((budget, method), scores);
                }
            }
            task.advance(1);
        }
        Ok(())
    }
}
