//! One player's test positions, on which every method is scored alike.

use playlike_chess::{Decision, Predictor};
use playlike_eval::Scores;
use playlike_regan::{Judge, Kept, Trial};

use crate::TrainError;
use crate::playing::check;

pub struct TestSet<'a> {
    decisions: Vec<Decision>,
    /// With the turns that it goes by.
    judge: Option<(&'a Judge<'a>, Kept)>,
}

impl<'a> TestSet<'a> {
    pub fn new(decisions: Vec<Decision>, judge: Option<&'a Judge<'a>>) -> Result<Self, TrainError> {
        let kept = judge.map(|judge| judge.kept(&decisions)).transpose()?;
        Ok(Self { decisions, judge: judge.zip(kept) })
    }

    pub fn score(&self, predictor: &dyn Predictor) -> Result<Scores, TrainError> {
        check(predictor, self.decisions.iter().map(|each| &each.situation))?;
        let Some((judge, kept)) = &self.judge else { return Ok(Scores::of(predictor, &self.decisions)) };
        let mut trial = Trial::default();
        let scores = Scores::watching(predictor, &self.decisions, |decision, guess| trial.add(kept, decision, guess));
        judge.check()?;
        Ok(Scores { judgement: judge.judgement(&trial), ..scores })
    }
}
