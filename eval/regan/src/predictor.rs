//! Regan's model as a [`Predictor`], for every position: the exclusions apply only to fitting.

use std::cell::Cell;

use playlike_chess::shakmaty::Position;
use playlike_chess::{Decision, Prediction, Predictor, Situation};

use crate::fit::Method;
use crate::{Form, Judge, Parameters, ReganError};

/// Fitting never sees a decided position, where people often play what the model all but rules out.
const LEAST_FLOOR: f64 = 0.02;

struct Regan<'a> {
    judge: &'a Judge<'a>,
    /// Those of each mover's rating, if not given.
    own: Option<Parameters>,
    failure: Cell<Option<ReganError>>,
}

impl<'a> Judge<'a> {
    /// With the parameters of each mover's rating.
    pub fn at_rating(&'a self) -> impl Predictor {
        Regan { judge: self, own: None, failure: Cell::default() }
    }

    /// With parameters fitted to `decisions`, or if that fails, as [`Self::at_rating`].
    pub fn fitted_to(&'a self, decisions: &[Decision], method: Method) -> Result<impl Predictor + use<'a>, ReganError> {
        let fit = method.fit(&Vec::from_iter(&self.turns(decisions)?), Form::default());
        let fit =
            fit.inspect_err(|problem| tracing::warn!("the rating's parameters stand in for a player's, as {problem}"));
        Ok(Regan { judge: self, own: fit.ok().map(|fit| fit.parameters), failure: Cell::default() })
    }
}

impl Regan<'_> {
    fn try_to_predict(&self, situations: &[&Situation]) -> Result<Vec<Prediction>, ReganError> {
        let calibration = self.judge.calibration.as_ref().expect("a judge that predicts was asked for a calibration");
        let mut analysis = self.judge.analysis.borrow_mut();
        analysis.fill_situations(situations, self.judge.progress)?;
        let predict = |situation: &&Situation| {
            if situation.position.legal_moves().is_empty() {
                return Ok(indifferent(situation));
            }
            let (moves, values) = analysis.options(situation)?.ok_or(ReganError::EngineFailed)?;
            let parameters = self.own.unwrap_or_else(|| calibration.predicting.at(situation.rating.0.into()));
            let parameters = Parameters { eps: parameters.eps.max(LEAST_FLOOR), ..parameters };
            let log_p = Form::default().log_probabilities(&values, parameters);
            // The model has no view of the result. This takes a centipawn for a point of rating.
            let score = 1.0 / (1.0 + 10_f64.powf(-f64::from(values.last()[0]) / 400.0));
            Ok(Prediction::from_logits(moves.into_iter().zip(log_p).collect(), score))
        };
        situations.iter().map(predict).collect()
    }
}

impl Predictor for Regan<'_> {
    fn predict(&self, situations: &[&Situation]) -> Vec<Prediction> {
        self.failure.take().map_or_else(|| self.try_to_predict(situations), Err).unwrap_or_else(|failure| {
            self.failure.set(Some(failure));
            situations.iter().map(|situation| indifferent(situation)).collect()
        })
    }

    fn verify(&self) -> Result<(), String> {
        self.failure.take().map_or(Ok(()), |failure| Err(failure.to_string()))
    }
}

fn indifferent(situation: &Situation) -> Prediction {
    Prediction::from_logits(situation.position.legal_moves().into_iter().map(|each| (each, 0.0)).collect(), 0.5)
}
