//! What a sweep has found of one test player so far.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use playlike_chess::Rating;
use playlike_core::stored::{Format, StoredError};
use playlike_eval::PlayerScores;
use playlike_nn::Embedding;
use serde::{Deserialize, Serialize};

const FORMAT: Format = Format { name: "playlike-sweep-part", version: 1 };

#[derive(Serialize, Deserialize)]
pub struct PlayerResult {
    pub scores: PlayerScores,
    /// With those that the player cannot fill.
    pub budgets_done: BTreeSet<usize>,
    /// At the smallest budget.
    pub start: Option<Embedding>,
    /// The best fit at each budget, for `other-player` to borrow.
    pub fitted: BTreeMap<usize, Embedding>,
}

impl PlayerResult {
    pub fn new(name: &str, rating: Rating) -> Self {
        let scores = PlayerScores { name: name.into(), rating, scores: BTreeMap::new() };
        Self { scores, budgets_done: BTreeSet::new(), start: None, fitted: BTreeMap::new() }
    }

    pub fn saved_at(path: &Path) -> Result<Option<Self>, StoredError> {
        match path.exists().then(|| FORMAT.read(path)).transpose() {
            Err(StoredError::Unreadable { detail, .. }) => {
                tracing::warn!("{} is damaged ({detail}), so that player is scored again", path.display());
                Ok(None)
            }
            outcome => outcome,
        }
    }

    pub fn save(&self, path: &Path) -> io::Result<()> {
        FORMAT.write_sealed(path, self)
    }
}
