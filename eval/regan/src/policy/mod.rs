//! Regan's scaled loss as a feature of another model's policy.
//!
//! A network that does not search errs more than strong people do. So each move's logit gains a weighted sum of
//! features of its value. The weights are fitted by likelihood, which makes each feature's expected value equal its
//! observed one: the policy then errs as often, and as badly, as its person.

mod features;
mod fit;
mod play;
mod prior;
mod reweighted;

use playlike_chess::shakmaty::{Move, Position};
use playlike_chess::{Decision, Prediction, Rating, Situation, ValueWeights};
use playlike_core::progress::Progress;
use rayon::prelude::*;

pub use self::features::{Features, expected_score, features};
use self::fit::Choice;
pub use self::play::Adjustment;
use self::prior::Prior;
pub use self::reweighted::Reweighted;
use crate::{MoveValues, ReganError, Source, Valuer};

/// Someone's weights, at the rating that they had. At another rating the weights move as the population's do.
#[derive(Clone, Copy, Debug)]
pub struct Reweighting {
    pub source: Source,
    pub weights: ValueWeights,
    pub rating: Rating,
    /// Whether [`Self::apply_all`] gives what a clone draws its moves by, and not the likeliest probabilities.
    is_in_play: bool,
}

impl Reweighting {
    pub fn new(source: Source, weights: ValueWeights, rating: Rating) -> Self {
        Self { source, weights, rating, is_in_play: false }
    }

    /// That of anyone with each situation's rating.
    pub fn by_rating(source: Source) -> Self {
        Self::new(source, ValueWeights(Prior::of(source).at(Rating::TYPICAL).into()), Rating::TYPICAL)
    }

    pub fn in_play(self) -> Self {
        Self { is_in_play: true, ..self }
    }

    /// `predictions` must come from a model that has not memorised `decisions`, or it would seem never to err.
    pub fn fit(
        valuer: &dyn Valuer,
        rating: Rating,
        decisions: &[&Decision],
        predictions: &[Prediction],
        progress: &dyn Progress,
    ) -> Result<Self, ReganError> {
        let values = valuer.value(&Vec::from_iter(decisions.iter().map(|each| &each.situation)), progress)?;
        Ok(Self::fit_to_values(valuer.source(), rating, decisions, predictions, &values))
    }

    pub fn fit_to_values(
        source: Source,
        rating: Rating,
        decisions: &[&Decision],
        predictions: &[Prediction],
        values: &[MoveValues],
    ) -> Self {
        let prior = Prior::of(source);
        let choice = |((decision, prediction), values): ((&&Decision, _), _)| {
            Choice::new(decision, prediction, values, prior.at(decision.situation.rating))
        };
        let choices: Vec<_> = decisions.par_iter().zip(predictions).zip(values).map(choice).collect();
        let weights = prior.at(rating) + fit::offset(&choices, &prior.precision());
        Self::new(source, ValueWeights(weights.into()), rating)
    }

    pub fn at(&self, rating: Rating) -> ValueWeights {
        let prior = Prior::of(self.source);
        ValueWeights((Features::from(self.weights.0) + prior.at(rating) - prior.at(self.rating)).into())
    }

    /// Those of finished games stay as they are.
    pub fn apply_all(
        &self,
        valuer: &dyn Valuer,
        situations: &[&Situation],
        predictions: &mut [Prediction],
        progress: &dyn Progress,
    ) -> Result<(), ReganError> {
        let all = situations.iter().copied().zip(predictions);
        let (situations, predictions): (Vec<_>, Vec<_>) =
            all.filter(|(each, _)| !each.position.legal_moves().is_empty()).unzip();
        let values = valuer.value(&situations, progress)?;
        for ((situation, prediction), values) in situations.into_iter().zip(predictions).zip(values) {
            let adjustment =
                if self.is_in_play { Adjustment::in_play(valuer, situation, &values)? } else { Adjustment::NONE };
            *prediction = self.apply_with(&adjustment, situation, prediction, &values);
        }
        Ok(())
    }

    /// The likeliest probabilities.
    pub fn apply(&self, situation: &Situation, prediction: &Prediction, values: &MoveValues) -> Prediction {
        self.apply_with(&Adjustment::NONE, situation, prediction, values)
    }

    pub fn apply_with(
        &self,
        adjustment: &Adjustment,
        situation: &Situation,
        prediction: &Prediction,
        values: &MoveValues,
    ) -> Prediction {
        let (prior, weights) = (Prior::of(self.source), Features::from(self.at(situation.rating).0));
        let logit =
            |(&legal, own): (&Move, Features)| (legal, adjustment.of_logit(own[0] + own.dot(&weights), legal, &own));
        let logits = values.moves.iter().zip(features(situation, prediction, values)).map(logit);
        let score = prior.score(prediction.score, values.best());
        // A draw gets rarer as the game is decided.
        let openness = |score: f64| (score * (1.0 - score)).max(1e-6);
        let draw = prediction.draw.map(|draw| draw * (openness(score) / openness(prediction.score)).min(1.0));
        Prediction::from_logits(logits.collect(), score).with_draw(draw)
    }
}
