//! How the rows of one pass fall into sequences and heads, and which of them see each other.

use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub struct Heads {
    pub queries: usize,
    /// Of keys and of values. Query head h uses number `h / (queries / keys)`.
    pub keys: usize,
    pub width: usize,
}

impl Heads {
    /// Where a row's queries, its keys and its values begin, and where it ends.
    pub(super) fn starts(self) -> [usize; 4] {
        [0, self.queries, self.queries + self.keys, self.queries + 2 * self.keys].map(|heads| heads * self.width)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Reach {
    Causal,
    /// So many tokens to either side.
    Window(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub heads: Heads,
    pub sequences: usize,
    /// In each sequence.
    pub tokens: usize,
    /// P: tokens that were read earlier, and come before every sequence.
    pub past: usize,
    pub reach: Reach,
}

impl Layout {
    pub(super) fn positions(&self) -> usize {
        self.past + self.tokens
    }

    /// The positions that a sequence's token attends to.
    pub(super) fn visible(&self, token: usize) -> Range<usize> {
        let own = self.past + token;
        match self.reach {
            Reach::Causal => 0..own + 1,
            Reach::Window(side) => {
                own.saturating_sub(side)..self.positions().min(own.saturating_add(side).saturating_add(1))
            }
        }
    }
}
