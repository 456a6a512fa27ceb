//! Ratings, and the bins that Maia-2 groups them into.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A rating on the scale of whichever site the game came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Rating(pub u16);

impl Rating {
    /// For a position that comes with none.
    pub const TYPICAL: Self = Self(1500);
    /// Above any rating that a site or federation has given.
    pub const MAX: Self = Self(4999);

    /// The rounded mean of `count` ratings that add up to `sum`.
    pub fn mean(sum: u64, count: u64) -> Self {
        Self(((sum + count / 2) / count.max(1)) as u16)
    }

    pub fn bin(self) -> RatingBin {
        RatingBin(self.0.clamp(1000, 2000) / 100 - 10)
    }
}

/// One of the population embeddings: below 1100, nine steps of 100, then 2000 and above.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RatingBin(u16);

impl RatingBin {
    pub const COUNT: usize = 11;

    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT as u16).map(Self)
    }
}

impl fmt::Display for RatingBin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match 1000 + 100 * self.0 {
            1000 => write!(f, "under 1100"),
            2000 => write!(f, "2000 and over"),
            lowest => write!(f, "{lowest} to {}", lowest + 99),
        }
    }
}
