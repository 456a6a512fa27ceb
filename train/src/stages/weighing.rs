//! Fitting how much the values of moves count for one player.

use playlike_chess::{Decision, Prediction};
use playlike_core::progress::Progress;
use playlike_nn::Embedding;
use playlike_regan::policy::Reweighting;
use playlike_regan::{Source, Valuer};

use super::adapt::PlayerFitter;
use crate::TrainError;
use crate::config::MemoryKind;

/// Eleven weights under a prior gain little from more, and each position costs a search.
fn most_positions(source: Source) -> usize {
    match source {
        Source::Engine => 4000,
        Source::Search => 1000,
    }
}

impl PlayerFitter<'_> {
    /// From the latest of `played`, which are in the order that they were made.
    pub fn weigh(
        &self,
        embedding: &Embedding,
        memory: Option<MemoryKind>,
        played: &[Decision],
        valuer: &dyn Valuer,
        progress: &dyn Progress,
    ) -> Result<Reweighting, TrainError> {
        let latest = &played[played.len().saturating_sub(most_positions(valuer.source()))..];
        let (decisions, predictions) = self.predict_unremembered(embedding, memory, latest);
        let (rating, decisions) = (Decision::mean_rating(played), Vec::from_iter(&decisions));
        Ok(Reweighting::fit(valuer, rating, &decisions, &predictions, progress)?)
    }

    /// `played` in another order, each predicted with a memory of the other half of the games. A memory knows the
    /// very moves that it holds, and would leave nothing for the values to explain.
    fn predict_unremembered(
        &self,
        embedding: &Embedding,
        memory: Option<MemoryKind>,
        played: &[Decision],
    ) -> (Vec<Decision>, Vec<Prediction>) {
        // A game's id is a hash.
        let halves: [Vec<_>; 2] = played.iter().cloned().partition(|each| each.game.0 % 2 == 0).into();
        let situations = halves.each_ref().map(|half| Vec::from_iter(half.iter().map(|each| &each.situation)));
        let plain = situations.each_ref().map(|half| self.model.predict_as(Some(embedding), half));
        let corrected = |(own, other): (usize, usize)| match memory.filter(|_| halves.iter().all(|it| !it.is_empty())) {
            Some(kind) => {
                self.memory_of(kind, &halves[other], &plain[other]).correct(&situations[own], plain[own].clone())
            }
            None => plain[own].clone(),
        };
        (halves.concat(), [(0, 1), (1, 0)].map(corrected).concat())
    }
}
