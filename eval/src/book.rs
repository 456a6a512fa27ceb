//! The simplest personal model of the opening: a book of counts.

use std::collections::HashMap;

use playlike_chess::shakmaty::{Chess, Move};
use playlike_chess::{Decision, Prediction, Predictor, Situation};

/// The population's probabilities count as so many games.
const PRIOR_GAMES: f64 = 2.0;

/// A move's probability is in proportion to how often the player made it in this very position, plus the prior.
pub struct Book<P> {
    population: P,
    played: HashMap<Chess, Vec<Move>>,
}

impl<P> Book<P> {
    pub fn new(population: P, decisions: &[Decision]) -> Self {
        let mut played = HashMap::<_, Vec<_>>::new();
        decisions.iter().for_each(|each| played.entry(each.situation.position.clone()).or_default().push(each.played));
        Self { population, played }
    }
}

impl<P: Predictor> Predictor for Book<P> {
    fn predict(&self, situations: &[&Situation]) -> Vec<Prediction> {
        let with_counts = |(situation, plain): (&&Situation, Prediction)| {
            let Some(played) = self.played.get(&situation.position) else { return plain };
            let logit = |&(legal, probability): &(Move, f64)| {
                (legal, (played.iter().filter(|&&each| each == legal).count() as f64 + PRIOR_GAMES * probability).ln())
            };
            Prediction::from_logits(plain.moves.iter().map(logit).collect(), plain.score).with_draw(plain.draw)
        };
        situations.iter().zip(self.population.predict(situations)).map(with_counts).collect()
    }

    fn check(&self, situation: &Situation) -> Result<(), String> {
        self.population.check(situation)
    }
}
