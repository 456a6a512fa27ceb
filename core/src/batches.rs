//! Batches of examples, and how to go on with them after an interruption.

use std::num::NonZeroUsize;

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::seed::Seed;

/// A place in an endless run of epochs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    pub epoch: u64,
    pub window: usize,
    /// Examples of that window already handed out.
    pub offset: usize,
    /// Examples mixed in from a second stream.
    #[serde(default)]
    pub mixed_in: usize,
}

/// The examples of one step, and the place at which the next batch starts.
#[derive(Clone, Debug)]
pub struct Batch<T> {
    pub examples: Vec<T>,
    pub next: Cursor,
}

/// Endless batches of examples that are all in memory, in a new order each epoch.
pub fn shuffled_batches<T: Clone>(
    examples: &[T],
    size: NonZeroUsize,
    start: Cursor,
    seed: Seed,
) -> impl Iterator<Item = Batch<T>> {
    assert!(!examples.is_empty(), "callers check that there is something to learn from");
    let epoch = move |epoch| {
        let mut order: Vec<usize> = (0..examples.len()).collect();
        order.shuffle(&mut seed.nth(epoch).rng());
        order.into_iter().zip(1..).map(move |(index, offset)| (index, Cursor { epoch, offset, ..start }))
    };
    let mut places = (start.epoch..).flat_map(epoch).skip(start.offset);
    std::iter::repeat_with(move || {
        let mut batch = Batch { examples: Vec::new(), next: start };
        for (index, next) in places.by_ref().take(size.get().min(examples.len())) {
            batch.examples.push(examples[index].clone());
            batch.next = next;
        }
        batch
    })
}
