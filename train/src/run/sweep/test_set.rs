//! One player's test positions, on which every method is scored alike.

use playlike_chess::{Decision, Prediction, Predictor, Situation};
use playlike_data::{History, Window};
use playlike_eval::{Scores, Slice, ThinkTally, predicted_time};
use playlike_regan::{Judge, Kept, Trial};

use crate::TrainError;
use crate::playing::check;

pub struct TestSet<'a> {
    pub decisions: Vec<Decision>,
    /// The moves of the same games that count only in a [`Slice`].
    unscored: Vec<Decision>,
    /// With the turns that it goes by.
    judge: Option<(&'a Judge<'a>, Kept)>,
}

impl<'a> TestSet<'a> {
    /// The last `positions` of `games`.
    pub fn new(games: &History, positions: usize, judge: Option<&'a Judge<'a>>) -> Result<Self, TrainError> {
        let decisions = games.decisions(Window::Recent, positions);
        let mut unscored = games.unscored_beside(&decisions);
        unscored.retain(|each| Slice::ALL.iter().any(|slice| slice.holds(each, false)));
        let kept = judge.map(|judge| judge.kept(&decisions)).transpose()?;
        Ok(Self { decisions, unscored, judge: judge.zip(kept) })
    }

    /// Without the moves that only a slice counts, for a predictor that would need an engine's analysis of them.
    pub fn score_filtered(&self, predictor: &dyn Predictor) -> Result<Scores, TrainError> {
        check(predictor, self.decisions.iter().map(|each| &each.situation))?;
        let mut trial = Trial::default();
        let scores = Scores::watching(predictor, &self.decisions, |decision, guess| {
            self.judge.iter().for_each(|(_, kept)| trial.add(kept, decision, guess));
        });
        predictor.verify().map_err(TrainError::Prediction)?;
        Ok(Scores { judgement: self.judge.as_ref().and_then(|(judge, _)| judge.judgement(&trial)), ..scores })
    }

    pub fn score(&self, predictor: &dyn Predictor) -> Result<Scores, TrainError> {
        let mut scores = self.score_filtered(predictor)?;
        check(predictor, self.unscored.iter().map(|each| &each.situation))?;
        for (decision, prediction) in Scores::predictions(predictor, &self.unscored) {
            scores.add_to_slices(decision, &prediction, false);
            // Think times count in time trouble too, or the hardest of them would go unmeasured.
            if decision.ply >= Decision::FIRST_PLIES {
                scores.think_time +=
                    ThinkTally::of(decision, predicted_time(predictor, decision, &prediction).as_ref());
            }
        }
        predictor.verify().map_err(TrainError::Prediction)?;
        Ok(scores)
    }
}

/// A predictor that is not shown the clocks.
pub struct WithoutClocks<P>(pub P);

impl<P: Predictor> Predictor for WithoutClocks<P> {
    fn predict(&self, situations: &[&Situation]) -> Vec<Prediction> {
        self.0.predict(&Vec::from_iter(&Vec::from_iter(situations.iter().map(|each| each.without_clocks()))))
    }

    fn check(&self, situation: &Situation) -> Result<(), String> {
        self.0.check(&situation.without_clocks())
    }
}
