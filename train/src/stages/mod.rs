//! The objectives of Maia4All.
//!
//! | stage | objective | what learns |
//! |---|---|---|
//! | population | [`Imitation`] of everyone | the whole network |
//! | enrich | [`Imitation`] of the prototypes | the whole network, and their embeddings |
//! | matcher | [`Matching`] | the matcher |
//! | adapt | [`Adapter::fit`] | one embedding |
//! | unfrozen | [`Imitation`] of one player | the whole network, and their embedding |

mod adapt;
mod embedding_fit;
mod imitation;
mod joint_fit;
mod matching;
mod newton;
mod prior;

use std::num::NonZeroUsize;

pub use adapt::{Adapter, Prior, Start};
pub(crate) use imitation::Inputs;
pub use imitation::{Examples, Imitation};
pub(crate) use joint_fit::JointFit;
pub use matching::Matching;
use playlike_data::batches::{Batch, Cursor};
use playlike_data::seed::Seed;
use rand::seq::SliceRandom;

use crate::TrainError;

/// Endless batches of examples that are all in memory, in a new order each epoch.
fn shuffled_batches<T: Clone>(
    examples: &[T],
    size: NonZeroUsize,
    start: Cursor,
    seed: Seed,
) -> impl Iterator<Item = Result<Batch<T>, TrainError>> {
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
        Ok(batch)
    })
}
