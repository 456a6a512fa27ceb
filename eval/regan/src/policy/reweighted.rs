//! A predictor whose probabilities the values of the moves correct.

use std::cell::Cell;

use playlike_chess::shakmaty::Move;
use playlike_chess::{Prediction, Predictor, Situation, ThinkTime};
use playlike_core::progress::Silent;

use super::Reweighting;
use crate::{ReganError, Valuer};

pub struct Reweighted<P, V> {
    base: P,
    /// With `None`, this is `base`.
    by: Option<(V, Reweighting)>,
    /// A predictor has no way to fail, so the error waits here for [`Predictor::verify`].
    failure: Cell<Option<ReganError>>,
}

impl<P, V> Reweighted<P, V> {
    pub fn new(base: P, by: Option<(V, Reweighting)>) -> Self {
        Self { base, by, failure: Cell::default() }
    }
}

impl<P: Predictor, V: Valuer> Predictor for Reweighted<P, V> {
    fn predict(&self, situations: &[&Situation]) -> Vec<Prediction> {
        let mut predictions = self.base.predict(situations);
        if let Some((valuer, reweighting)) = &self.by {
            let apply = || reweighting.apply_all(valuer, situations, &mut predictions, &Silent).err();
            self.failure.set(self.failure.take().or_else(apply));
        }
        predictions
    }

    fn check(&self, situation: &Situation) -> Result<(), String> {
        self.base.check(situation)
    }

    fn verify(&self) -> Result<(), String> {
        self.failure.take().map_or_else(|| self.base.verify(), |failure| Err(failure.to_string()))
    }

    fn think_times(&self, situation: &Situation, prediction: &Prediction, moves: &[Move]) -> Option<Vec<ThinkTime>> {
        self.base.think_times(situation, prediction, moves)
    }
}
