//! What the player did in this very position, in the first plies.
//!
//! The memory network never meets a history long enough to show one position hundreds of times, and there it falls
//! behind plain counts. So the more often a position has been met, the more its counts take over.

use std::collections::HashMap;

use playlike_chess::Decision;
use playlike_core::softmax;

use super::observation::{MoveKey, Observation};

/// The network's prediction counts as so many visits.
const PRIOR_VISITS: f64 = 4.0;
/// Only so many of the latest visits count, since repertoires drift.
const VISITS_KEPT: usize = 40;

/// By board and side to move, the moves played, latest first.
#[derive(Clone, Debug)]
pub(super) struct Book(HashMap<([u64; 4], u16), Vec<MoveKey>>);

impl Book {
    pub fn new(history: &[Observation]) -> Self {
        let mut visits = HashMap::<_, Vec<_>>::new();
        for seen in history.iter().rev().filter(|seen| seen.ply < Decision::FIRST_PLIES) {
            let played = visits.entry((seen.board.0, seen.ply % 2)).or_default();
            if played.len() < VISITS_KEPT {
                played.push(seen.options[seen.played].key);
            }
        }
        Self(visits)
    }

    /// Adds the counts to `logits`, which are in the order of the query's options.
    pub fn add_to<M>(&self, query: &Observation, logits: &mut [(M, f64)]) {
        let Some(played) = self.0.get(&(query.board.0, query.ply % 2)) else { return };
        let shares = softmax(&Vec::from_iter(logits.iter().map(|&(_, logit)| logit)));
        for (((_, logit), option), share) in logits.iter_mut().zip(&query.options).zip(shares) {
            let count = played.iter().filter(|&&key| key == option.key).count() as f64;
            *logit = (PRIOR_VISITS * share + count).max(f64::MIN_POSITIVE).ln();
        }
    }
}
