//! Adding up each player over many indexes. These are sorted, so a row group of each is all that is held.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem;

use super::checked::CheckedFile;
use super::index::{Entry, Totals};
use crate::DataError;
use crate::players::PlayerSummary;

/// Gives `visit` everyone, in order of name.
pub fn merge_indexes(indexes: &[CheckedFile], visit: &mut dyn FnMut(&PlayerSummary)) -> Result<(), DataError> {
    let mut cursors = Vec::from_iter(indexes.iter().map(Cursor::new));
    let mut next = BinaryHeap::new();
    for (place, cursor) in cursors.iter_mut().enumerate() {
        next.extend(cursor.advance()?.map(|key| Reverse((key, place))));
    }
    let mut total = Entry::default();
    while let Some(Reverse((key, place))) = next.pop() {
        total.absorb(mem::take(&mut cursors[place].entry));
        next.extend(cursors[place].advance()?.map(|key| Reverse((key, place))));
        if next.peek().is_none_or(|Reverse((following, _))| *following != key) {
            visit(&mem::take(&mut total).into_summary());
        }
    }
    Ok(())
}

/// Opens its file anew for each row group, as a year has more shards than a process may keep open.
struct Cursor<'a> {
    index: &'a CheckedFile,
    totals: Option<Totals>,
    next_row: usize,
    next_group: usize,
    entry: Entry,
}

impl<'a> Cursor<'a> {
    fn new(index: &'a CheckedFile) -> Self {
        Self { index, totals: None, next_row: 0, next_group: 0, entry: Entry::default() }
    }

    /// Moves to the next entry, and gives its key.
    fn advance(&mut self) -> Result<Option<String>, DataError> {
        loop {
            if let Some((key, entry)) = self.totals.as_ref().and_then(|totals| totals.get(self.next_row)) {
                (self.entry, self.next_row) = (entry, self.next_row + 1);
                return Ok(Some(key));
            }
            let group = self.next_group;
            self.totals = self
                .index
                .read(|index| (group < index.row_groups().len()).then(|| Totals::read(index, group)).transpose())?;
            (self.next_row, self.next_group) = (0, group + 1);
            if self.totals.is_none() {
                return Ok(None);
            }
        }
    }
}
