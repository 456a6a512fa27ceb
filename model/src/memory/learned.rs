//! One player's history, with the network that reads it.

use playlike_chess::{Decision, Prediction, Situation};
use playlike_nn::Array;
use playlike_nn::tensors::to_host;
use rayon::prelude::*;

use super::book::Book;
use super::evidence::{Evidence, Support};
use super::network::MemoryNetwork;
use super::observation::Observation;

const POSITIONS_AT_ONCE: usize = 64;

#[derive(Clone, Debug)]
pub struct LearnedMemory {
    network: MemoryNetwork,
    history: Vec<Observation>,
    support: Support,
    book: Book,
}

impl LearnedMemory {
    /// `decisions` are in the order that they were made, and `predictions` of the model that the memory will correct.
    pub fn learn(network: &MemoryNetwork, decisions: &[Decision], predictions: &[Prediction]) -> Self {
        let history = Observation::of_history(decisions, predictions).into_iter().map(Observation::shortened);
        Self::new(network, history.collect())
    }

    fn new(network: &MemoryNetwork, history: Vec<Observation>) -> Self {
        Self { network: network.clone(), support: Support::new(&history), book: Book::new(&history), history }
    }

    pub fn positions(&self) -> usize {
        self.history.len()
    }

    pub(super) fn correct(&self, situations: &[&Situation], predictions: &[Prediction]) -> Vec<Prediction> {
        let of_part = |(situations, predictions): (&[&Situation], &[Prediction])| {
            let mut evidence = Evidence::default();
            let queries = situations.iter().zip(predictions).map(|(each, plain)| Observation::of(each, plain));
            let queries = Vec::from_iter(queries);
            queries.iter().for_each(|query| evidence.add(&self.support, &self.history, query));
            let logits =
                |each: &Prediction| Vec::from_iter(each.moves.iter().map(|&(legal, share)| (legal, share.ln())));
            let mut logits = Vec::from_iter(predictions.iter().map(logits));
            // Only finished games have no move to weigh.
            if !evidence.places.is_empty() {
                for (&[position, option], change) in
                    evidence.places.iter().zip(to_host(self.network.corrections(&evidence)))
                {
                    logits[position][option].1 += f64::from(change);
                }
            }
            queries.iter().zip(&mut logits).for_each(|(query, logits)| self.book.add_to(query, logits));
            let corrected =
                |(logits, plain): (_, &Prediction)| Prediction::from_logits(logits, plain.score).with_draw(plain.draw);
            Vec::from_iter(logits.into_iter().zip(predictions).map(corrected))
        };
        situations
            .par_chunks(POSITIONS_AT_ONCE)
            .zip(predictions.par_chunks(POSITIONS_AT_ONCE))
            .flat_map_iter(of_part)
            .collect()
    }

    /// A row for each position.
    pub(crate) fn to_array(&self) -> Array {
        let values = self.history.iter().flat_map(Observation::to_row).collect();
        Array { shape: vec![self.history.len(), Observation::ROW], values }
    }

    pub(crate) fn from_array(network: &MemoryNetwork, array: &Array) -> Option<Self> {
        let history: Option<_> = array.values.as_chunks().0.iter().map(Observation::from_row).collect();
        history.filter(|_| matches!(array.shape[..], [_, Observation::ROW])).map(|history| Self::new(network, history))
    }
}

/// The network is the model's, and no part of what is known of the player.
impl PartialEq for LearnedMemory {
    fn eq(&self, other: &Self) -> bool {
        self.history == other.history
    }
}
