//! Finding duplicates in bounded memory.

use std::collections::HashSet;
use std::mem;

use playlike_encoding::GameId;

/// What fits a hash table of 2^26 slots, which takes 0.6 GB.
pub const GAMES_REMEMBERED: usize = 58_000_000;

/// Remembers at least the latest `capacity` games, and at most twice as many.
pub struct RecentGames {
    capacity: usize,
    newer: HashSet<GameId>,
    older: HashSet<GameId>,
}

impl RecentGames {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, newer: HashSet::new(), older: HashSet::new() }
    }

    /// Says whether the game is new.
    pub fn insert(&mut self, game: GameId) -> bool {
        if self.newer.len() == self.capacity {
            mem::swap(&mut self.newer, &mut self.older);
            self.newer.clear();
        }
        !self.older.contains(&game) && self.newer.insert(game)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_games_are_remembered_and_the_oldest_forgotten() {
        let mut recent = RecentGames::new(10);
        assert!((0..35).all(|id| recent.insert(GameId(id))));
        assert!((25..35).all(|id| !recent.insert(GameId(id))));
        assert!(recent.insert(GameId(14)));
    }
}
