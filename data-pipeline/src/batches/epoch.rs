//! One pass over a dataset, for a training loop outside playlike.

use std::iter;
use std::num::NonZeroUsize;

use playlike_chess::Decision;

use super::window::Window;
use super::{BATCHES_AHEAD, Split, Stream, in_background};
use crate::DataError;

impl Stream {
    /// Each position of the split once, dealt out to the parts in turn. Every part gets as many batches, of `size`
    /// but for the last. So the very last positions are left out if they are fewer than the parts.
    /// `finish` makes each batch into what the loop takes, in the background too.
    pub fn epoch<T: Send + 'static>(
        &self,
        epoch: u64,
        split: Split,
        size: NonZeroUsize,
        finish: fn(&[Decision]) -> T,
    ) -> impl Iterator<Item = Result<T, DataError>> + Send + use<T> {
        let (stream, blocks) = (self.clone(), self.shuffled_blocks(epoch));
        let groups = Vec::from_iter(blocks.chunks(self.blocks_per_window()).map(Vec::from)).into_iter().enumerate();
        let load =
            move |(number, blocks): (_, Vec<_>)| Window::load(&stream, &blocks, split, stream.seed_of(epoch, number));
        let (mut windows, mut current) = (in_background(0, groups.map(load)), None::<(Window, usize)>);
        let (own, parts) = (self.part.index(), self.part.count());
        let mut next_batch = move || {
            let (mut decisions, mut passed, whole) = (Vec::new(), 0, size.get() * parts);
            while passed < whole {
                match &mut current {
                    Some((window, offset)) if *offset < window.len() => {
                        let count = (window.len() - *offset).min(whole - passed);
                        let first = (own + parts - passed % parts) % parts;
                        decisions.extend(window.decisions((*offset + first..*offset + count).step_by(parts)));
                        (*offset, passed) = (*offset + count, passed + count);
                    }
                    spent => {
                        *spent = None;
                        let Some(window) = windows.next() else { break };
                        *spent = Some((window?, 0));
                    }
                }
            }
            Ok((passed >= parts).then(|| finish(&decisions)))
        };
        in_background(BATCHES_AHEAD, iter::from_fn(move || next_batch().transpose()))
    }
}
