//! Ratings, and the bins that they are grouped into.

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

/// The bins of a network, each of which has an embedding. Each rating here begins a bin, and one more lies below them all.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Rating>")]
pub struct RatingBins(Vec<Rating>);

impl RatingBins {
    const MOST: usize = 1000;

    pub fn count(&self) -> usize {
        self.0.len() + 1
    }

    pub fn index_of(&self, rating: Rating) -> usize {
        self.0.partition_point(|&lowest| lowest <= rating)
    }

    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

/// Those of [`RatingBin`].
impl Default for RatingBins {
    fn default() -> Self {
        Self((1100..=2000).step_by(100).map(Rating).collect())
    }
}

impl TryFrom<Vec<Rating>> for RatingBins {
    type Error = String;

    fn try_from(lowest: Vec<Rating>) -> Result<Self, String> {
        match lowest.len() <= Self::MOST && lowest.is_sorted_by(|a, b| a < b) {
            true => Ok(Self(lowest)),
            false => {
                Err(format!("give up to {} rising ratings, each of which begins a bin, as in [1400, 1800]", Self::MOST))
            }
        }
    }
}

/// One of Maia-2's bins, by which games and players are counted: below 1100, nine steps of 100, then 2000 and above.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_bins_are_maia2s_and_others_must_rise() {
        let bins = RatingBins::default();
        assert_eq!(bins.count(), RatingBin::COUNT);
        assert!((0..=Rating::MAX.0).map(Rating).all(|rating| bins.index_of(rating) == rating.bin().index()));
        assert!(RatingBins::try_from(vec![Rating(1500); 2]).is_err());
    }
}
