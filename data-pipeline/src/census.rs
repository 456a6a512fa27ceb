//! Counting each player's games in bounded memory. When too many players are held, they are written
//! to a temporary file of the kind that indexes a dataset, and the files are merged in the end.

use std::collections::HashMap;

use shakmaty::ByColor;
use tempfile::TempDir;

use crate::dataset::{CheckedFile, Entry, merge_indexes, write_index};
use crate::players::PlayerSummary;
use crate::{DataError, Game, PlyFilter, name_key};

/// What fits a hash table of 2^21 slots; with the names, 0.3 GB.
const PLAYERS_HELD: usize = 1_800_000;

pub struct Census {
    capacity: usize,
    held: HashMap<String, Entry>,
    folder: Option<TempDir>,
    written: Vec<CheckedFile>,
}

impl Default for Census {
    fn default() -> Self {
        Self { capacity: PLAYERS_HELD, held: HashMap::new(), folder: None, written: Vec::new() }
    }
}

impl Census {
    pub fn add_game(&mut self, game: &Game, filter: PlyFilter) -> Result<(), DataError> {
        Entry::of_players(game, filter).try_for_each(|(key, entry)| self.add(key, entry))
    }

    /// For a game whose moves were not read.
    pub fn add_names(&mut self, players: ByColor<String>) -> Result<(), DataError> {
        players.into_iter().try_for_each(|name| self.add(name_key(&name), Entry { name, games: 1, ..Entry::default() }))
    }

    fn add(&mut self, key: String, entry: Entry) -> Result<(), DataError> {
        self.held.entry(key).or_default().absorb(entry);
        if self.held.len() < self.capacity { Ok(()) } else { self.write_held() }
    }

    fn sorted(&mut self) -> Vec<(String, Entry)> {
        let mut entries = Vec::from_iter(std::mem::take(&mut self.held));
        entries.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
        entries
    }

    fn write_held(&mut self) -> Result<(), DataError> {
        let folder = self.folder.take().map_or_else(|| TempDir::with_prefix("playlike-players-"), Ok)?;
        let path = self.folder.insert(folder).path().join(format!("{}.parquet", self.written.len()));
        let seal = write_index(&path, &self.sorted())?;
        self.written.push(CheckedFile { path, seal });
        Ok(())
    }

    /// Everyone, in order of name.
    pub fn for_each(mut self, visit: &mut dyn FnMut(&PlayerSummary)) -> Result<(), DataError> {
        if self.written.is_empty() {
            self.sorted().into_iter().for_each(|(_, entry)| visit(&entry.into_summary()));
            return Ok(());
        }
        self.write_held()?;
        merge_indexes(&self.written, visit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_the_same_however_few_players_are_held() {
        let count = |capacity| {
            let (mut census, mut players) = (Census { capacity, ..Census::default() }, Vec::new());
            for game in 0..12_000 {
                let names =
                    ByColor { white: format!("Player{}", game % 7), black: format!("player{}", game * game % 9973) };
                census.add_names(names).unwrap();
            }
            let files = census.written.len();
            census.for_each(&mut |player| players.push(player.clone())).unwrap();
            (players, files)
        };
        let (all_held, no_files) = count(usize::MAX);
        assert!(no_files == 0 && all_held.iter().map(|player| player.games).sum::<u64>() == 24_000);
        for capacity in [1000, 4500] {
            let (players, files) = count(capacity);
            assert!(files > 0 && players == all_held, "{capacity}");
        }
    }
}
