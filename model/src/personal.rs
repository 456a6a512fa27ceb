//! A model as one person, with all that is known of them.

use playlike_chess::shakmaty::Move;
use playlike_chess::{Conditions, Prediction, Predictor, Situation, ThinkTime};

use crate::{Memory, Pace, PlayingAs};

pub struct Personal<'a> {
    pub base: PlayingAs<'a>,
    pub memory: Option<&'a Memory>,
    pub pace: Option<&'a Pace>,
    /// For situations that do not say. An embedding was fitted under these, and means most under them.
    pub usual: Conditions,
}

impl Predictor for Personal<'_> {
    fn predict(&self, situations: &[&Situation]) -> Vec<Prediction> {
        let completed = Vec::from_iter(situations.iter().map(|each| each.completed(self.usual, None)));
        let predictions = self.base.predict(&Vec::from_iter(completed.iter().map(|each| &**each)));
        self.memory.iter().fold(predictions, |plain, memory| memory.correct(situations, plain))
    }

    fn check(&self, situation: &Situation) -> Result<(), String> {
        self.base.check(situation)
    }

    fn think_times(&self, situation: &Situation, prediction: &Prediction, moves: &[Move]) -> Option<Vec<ThinkTime>> {
        self.base.0.think_times(&situation.completed(self.usual, None), prediction, moves, self.pace)
    }
}
