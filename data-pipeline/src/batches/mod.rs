//! Training batches: a seeded shuffle of bounded size, filled on background threads.
//!
//! An epoch visits the dataset's blocks in a random order, a *window* of them at a time. A window
//! holds its games and a shuffled list of their positions, about 30 bytes for each; a position is
//! replayed from its game when its batch is made. The order follows from the seed alone, so a
//! [`Cursor`] of a few numbers is enough to go on from the middle of an epoch.

mod epoch;
mod example;
mod split_filter;
mod window;

use std::num::NonZeroUsize;
use std::sync::mpsc::sync_channel;
use std::{iter, panic, thread};

use playlike_core::Shard;
use playlike_core::batches::{Batch, Cursor};
use playlike_core::seed::Seed;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

pub use self::example::Example;
pub use self::split_filter::{Conditioning, Split, SplitFilter};
use self::window::Window;
use crate::DataError;
use crate::dataset::{Block, Dataset};

const BATCHES_AHEAD: usize = 2;
/// A few seconds of reading.
const GAMES_COUNTED: usize = 500_000;

/// Maia-2's balancing: of every `chunk` games, at most `games_per_pair` for each unordered pair of
/// rating bins.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Balance {
    pub chunk: NonZeroUsize,
    pub games_per_pair: NonZeroUsize,
}

#[derive(Clone)]
pub struct Stream {
    pub dataset: Dataset,
    pub split_filter: SplitFilter,
    pub balance: Option<Balance>,
    /// The size of a window, which bounds both memory and how far apart neighbours are mixed.
    pub shuffle_games: NonZeroUsize,
    pub seed: Seed,
    /// Of each batch. Those who train together see the same batches, and each replays only its own part.
    pub part: Shard,
}

impl Stream {
    /// The stream's part of endless batches of exactly `size` training examples, from `start` on.
    pub fn batches(
        &self,
        size: NonZeroUsize,
        start: Cursor,
    ) -> impl Iterator<Item = Result<Batch<Example>, DataError>> + use<> {
        let mut windows = in_background(0, self.clone().windows(start));
        let mut current: Option<(Cursor, Window)> = None;
        let own = self.part.range_of(size.get());
        let next_batch = move || {
            let (mut examples, mut passed) = (Vec::with_capacity(own.len()), 0);
            loop {
                let (cursor, window) = match &mut current {
                    Some((cursor, window)) if cursor.offset < window.len() => (cursor, window),
                    spent => {
                        // Dropped first, so that no more than two windows are ever held.
                        *spent = None;
                        *spent = Some(windows.next().expect("windows end only after an error")?);
                        continue;
                    }
                };
                let count = (window.len() - cursor.offset).min(size.get() - passed);
                let [first, end] =
                    [own.start, own.end].map(|edge| cursor.offset + edge.saturating_sub(passed).min(count));
                examples.extend(window.examples(first..end));
                (cursor.offset, passed) = (cursor.offset + count, passed + count);
                if passed == size.get() {
                    return Ok(Batch { examples, next: *cursor });
                }
            }
        };
        in_background(BATCHES_AHEAD, iter::repeat_with(next_batch))
    }

    /// As [`Self::batches`], with about `share` of each batch from `other`.
    pub fn batches_mixed_with(
        &self,
        other: &Self,
        share: f64,
        size: NonZeroUsize,
        start: Cursor,
    ) -> impl Iterator<Item = Result<Batch<Example>, DataError>> + use<> {
        let own = NonZeroUsize::new((size.get() as f64 * (1.0 - share)).round() as usize).unwrap_or(NonZeroUsize::MIN);
        let from_its_beginning = Cursor { offset: start.mixed_in, ..Cursor::default() };
        let mut others = NonZeroUsize::new(size.get() - own.get()).map(|rest| other.batches(rest, from_its_beginning));
        let mut mixed_in = start.mixed_in;
        self.batches(own, start).map(move |batch| {
            let Batch { mut examples, next } = batch?;
            let more = others.as_mut().and_then(Iterator::next).transpose()?;
            examples.extend(more.into_iter().flat_map(|batch| batch.examples));
            // Ids are hashes, so this gives every micro-batch some of each.
            examples.sort_by_key(|example| example.game);
            mixed_in += size.get() - own.get();
            Ok(Batch { examples, next: Cursor { mixed_in, ..next } })
        })
    }

    /// Training positions in an epoch. For a large dataset it is scaled up from a random part.
    pub fn epoch_size(&self) -> Result<usize, DataError> {
        let (mut games, mut positions) = (0, 0);
        for blocks in self.shuffled_blocks(0).chunks(self.blocks_per_window()) {
            let window = Window::load(self, blocks, Split::Training, self.seed)?;
            (games, positions) = (games + window.games_read(), positions + window.len());
            if games >= GAMES_COUNTED && positions > 0 {
                break;
            }
        }
        match positions {
            0 => Err(DataError::NothingToTrainOn(self.dataset.folder().into())),
            _ => Ok((positions as f64 * self.dataset.summary().games_kept as f64 / games as f64).round() as usize),
        }
    }

    /// Up to `positions` examples from the validation games, the same whatever the seed.
    pub fn validation(&self, positions: usize) -> Result<Vec<Example>, DataError> {
        let fixed = Self { seed: Seed(0), balance: None, ..self.clone() };
        let mut examples = Vec::new();
        for blocks in fixed.shuffled_blocks(0).chunks(self.blocks_per_window()) {
            if examples.len() == positions || self.split_filter.validation_share == 0.0 {
                break;
            }
            let window = Window::load(&fixed, blocks, Split::Validation, fixed.seed)?;
            examples.extend(window.examples(0..window.len().min(positions - examples.len())));
        }
        Ok(examples)
    }

    fn blocks_per_window(&self) -> usize {
        // Windows of about equal size, so that an epoch does not end on a poorly mixed remainder.
        let most = self.shuffle_games.get().div_ceil(Dataset::GAMES_PER_BLOCK);
        let blocks = self.dataset.blocks().count().max(1);
        blocks.div_ceil(blocks.div_ceil(most))
    }

    fn shuffled_blocks(&self, epoch: u64) -> Vec<Block> {
        let mut blocks: Vec<Block> = self.dataset.blocks().collect();
        blocks.shuffle(&mut self.seed.named("blocks").nth(epoch).rng());
        blocks
    }

    fn seed_of(&self, epoch: u64, window: usize) -> Seed {
        self.seed.named("positions").nth(epoch).nth(window as u64)
    }

    fn windows(self, start: Cursor) -> impl Iterator<Item = Result<(Cursor, Window), DataError>> {
        let per_window = self.blocks_per_window();
        let per_epoch = self.dataset.blocks().count().div_ceil(per_window);
        let mut cursor = start;
        let mut blocks = self.shuffled_blocks(cursor.epoch);
        let mut empty_in_a_row = 0;
        iter::repeat_with(move || {
            if cursor.window >= per_epoch {
                cursor = Cursor { epoch: cursor.epoch + 1, window: 0, ..cursor };
                blocks = self.shuffled_blocks(cursor.epoch);
            }
            // Twice an epoch's windows in a row include one whole epoch.
            if empty_in_a_row >= 2 * per_epoch {
                return Err(DataError::NothingToTrainOn(self.dataset.folder().into()));
            }
            let chosen = blocks.chunks(per_window).nth(cursor.window).unwrap_or_default();
            let window = Window::load(&self, chosen, Split::Training, self.seed_of(cursor.epoch, cursor.window))?;
            empty_in_a_row = if window.len() == 0 { empty_in_a_row + 1 } else { 0 };
            let at = cursor;
            // An offset beyond its window counts on into the next.
            cursor = Cursor { window: at.window + 1, offset: at.offset.saturating_sub(window.len()), ..at };
            Ok((at, window))
        })
    }
}

/// Runs `items` on a thread of its own, up to `ahead` + 1 items early, and to its first error.
/// The thread ends soon after the returned iterator is dropped.
fn in_background<T: Send + 'static>(
    ahead: usize,
    items: impl Iterator<Item = Result<T, DataError>> + Send + 'static,
) -> impl Iterator<Item = Result<T, DataError>> {
    let (sender, receiver) = sync_channel(ahead);
    let mut worker = Some(thread::spawn(move || {
        for item in items {
            let failed = item.is_err();
            if sender.send(item).is_err() || failed {
                break;
            }
        }
    }));
    iter::from_fn(move || {
        receiver.recv().ok().or_else(|| {
            // A panic there must not pass for the end of the data.
            worker.take()?.join().unwrap_or_else(|cause| panic::resume_unwind(cause));
            None
        })
    })
}
