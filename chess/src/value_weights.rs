//! How much the values of moves count in one person's choice.

use serde::{Deserialize, Serialize};

/// The most plies that an engine is asked to search: far beyond what all moves of a position can be searched to.
pub const DEEPEST_ANALYSIS: usize = 64;

/// A weight for each feature of a move that `playlike_regan::policy` defines. Player files depend on their order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ValueWeights(pub [f64; Self::COUNT]);

impl ValueWeights {
    pub const COUNT: usize = 11;

    /// A fitted weight is a few at most, and a huge one would overflow a logit.
    pub fn is_sane(&self) -> bool {
        self.0.iter().all(|weight| weight.abs() <= 100.0)
    }
}
