//! How one person differs from others of their rating.

use std::collections::HashSet;

use playlike_chess::shakmaty::Move;
use playlike_chess::{Decision, Prediction, Predictor, Rating};
use serde::Serialize;

use crate::{Difference, Metrics, Phase, PlacedEmbedding, Scores, paired_difference};

const CONTRASTS_SHOWN: usize = 6;

pub struct Profile {
    pub name: String,
    pub rating: Rating,
    /// How many positions were adapted on.
    pub positions: usize,
    /// With their rating and their share, nearest first.
    pub prototypes: Vec<(String, Rating, f64)>,
    pub embeddings: Vec<PlacedEmbedding>,
    pub gains: Vec<PhaseGain>,
    pub in_openings: Vec<Contrast>,
    pub later: Vec<Contrast>,
}

#[derive(Serialize)]
pub struct PhaseGain {
    /// `None` for all of them.
    pub phase: Option<Phase>,
    pub personal: Metrics,
    pub population: Metrics,
    /// The first minus the second.
    pub difference: Option<Difference>,
}

impl PhaseGain {
    /// For all of `decisions`, then for each phase that they have.
    pub fn all(predictors: [&dyn Predictor; 2], decisions: &[Decision]) -> Vec<Self> {
        let of_phase = |phase: Option<Phase>| {
            let mut own = decisions.to_vec();
            own.retain(|each| phase.is_none_or(|phase| Phase::of(each) == phase));
            let scores = predictors.map(|predictor| Scores::of(predictor, &own));
            let games = Vec::from_iter(scores[0].games.iter().map(|(game, &tally)| [tally, scores[1].games[game]]));
            let [personal, population] = scores.map(|scores| scores.total().metrics());
            (!own.is_empty()).then(|| Self {
                phase,
                personal,
                population,
                difference: paired_difference(&games).filter(|_| games.len() > 1),
            })
        };
        [None].into_iter().chain(Phase::ALL.map(Some)).filter_map(of_phase).collect()
    }
}

/// A position in which the personal model and the population's expect different moves.
pub struct Contrast {
    pub decision: Decision,
    /// The personal model's, then the population's.
    pub predictions: [Prediction; 2],
}

impl Contrast {
    pub fn favourites(&self) -> [Move; 2] {
        self.predictions.each_ref().map(|each| each.moves[0].0)
    }

    /// How much likelier the player is than their peers to make the move that is most their own.
    fn strength(&self) -> f64 {
        let ([own, _], [personal, population]) = (self.favourites(), &self.predictions);
        personal.probability_of(own) - population.probability_of(own)
    }

    /// The strongest of `decisions`. A habit shows in many like positions, so each move is shown once.
    pub fn strongest(predictors: [&dyn Predictor; 2], decisions: &[Decision]) -> Vec<Self> {
        let [personal, population] = predictors.map(|predictor| Scores::predictions(predictor, decisions));
        let pair = |((decision, own), (_, usual)): ((&Decision, _), _)| Self {
            decision: decision.clone(),
            predictions: [own, usual],
        };
        let differ = |each: &Self| each.favourites()[0] != each.favourites()[1];
        let (mut all, mut seen) = (Vec::from_iter(personal.zip(population).map(pair).filter(differ)), HashSet::new());
        all.sort_by(|a, b| b.strength().total_cmp(&a.strength()));
        all.into_iter().filter(|each| seen.insert(each.favourites()[0])).take(CONTRASTS_SHOWN).collect()
    }
}
