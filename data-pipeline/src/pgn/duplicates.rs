//! Finding a game that came before, in bounded memory: by its id, or as another program exported it.

use std::collections::{HashMap, HashSet};
use std::mem;

use playlike_chess::GameId;
use xxhash_rust::xxh3::xxh3_64;

use super::date::days_apart;
use crate::game::{game_id, move_indices};
use crate::names::{outline, word_bits};
use crate::{Game, PlayedAt};

/// What fits a hash table of 2^26 slots, which takes 0.6 GB.
pub const IDS_REMEMBERED: usize = 58_000_000;
/// What fits one of 2^19. Exports of one game meet in a person's or a club's files, not in a site's archives.
pub const FINGERPRINTS_REMEMBERED: usize = 450_000;
/// Of the games that two people have played with the very same moves, so many are compared with.
const MOST_REPLAYS: u64 = 8;

/// From this length on, the moves all but name the game, and the players need only share a word of their names.
const TELLING_PLIES: usize = 30;

/// What stays the same when another program exports a game, and when this export says it was played.
#[derive(Clone, Copy)]
pub struct Fingerprint {
    names_and_moves: u64,
    occasion: Occasion,
}

#[derive(Clone, Copy)]
struct Occasion {
    at: PlayedAt,
    /// Whether the time is that of the game's start. Some exports give its end, and many give none.
    is_start: bool,
    /// For each player, a bit for each word of their name.
    words: [u32; 2],
}

impl Fingerprint {
    pub fn new(game: &Game, has_start_time: bool) -> Self {
        let mut bytes = Vec::with_capacity(64 + 2 * game.moves.len());
        for name in game.players.iter().filter(|_| game.moves.len() < TELLING_PLIES) {
            bytes.extend(outline(name).as_bytes());
            bytes.push(0);
        }
        bytes.extend(move_indices(&game.moves).flat_map(u16::to_le_bytes));
        let words = [&game.players.white, &game.players.black].map(|name| word_bits(name));
        Self {
            names_and_moves: xxh3_64(&bytes),
            occasion: Occasion { at: game.played_at, is_start: has_start_time, words },
        }
    }

    /// Of a dataset's game, whose id holds its time only if that is the start's.
    pub fn of_stored(game: &Game) -> Self {
        Self::new(game, game.played_at.time > 0 && game.id == game_id(&game.players, game.played_at, &game.moves))
    }
}

impl Occasion {
    fn may_be(self, other: Self) -> bool {
        if self.words.iter().zip(other.words).any(|(own, others)| own & others == 0) {
            return false;
        }
        let [one, another] = [self.at.date, other.at.date];
        // As far as both are known: not at all, the year, the month or the day.
        let dates_agree = [100_000_000, 10_000, 100, 1]
            .iter()
            .any(|unit| one / unit == another / unit && (one % unit == 0 || another % unit == 0));
        if self.is_start == other.is_start {
            // A time zone moves the hours, and perhaps by a half.
            let [own, others] = [self, other].map(|occasion| occasion.at.time % 10_000 % 3000);
            return dates_agree && (own == others || self.at.time == 0 || other.at.time == 0);
        }
        // One export may have the date in UTC, and the other the local one.
        dates_agree || days_apart(one, another) == Some(1)
    }
}

/// Holds at least the latest `capacity` entries, and at most twice as many.
struct Recent<Table> {
    capacity: usize,
    entries: usize,
    newer: Table,
    older: Table,
}

impl<Table: Default> Recent<Table> {
    fn new(capacity: usize) -> Self {
        Self { capacity, entries: 0, newer: Table::default(), older: Table::default() }
    }

    /// The table in which to put one more entry.
    fn with_room(&mut self) -> &mut Table {
        if self.entries == self.capacity {
            (self.older, self.entries) = (mem::take(&mut self.newer), 0);
        }
        self.entries += 1;
        &mut self.newer
    }
}

pub struct Duplicates {
    ids: Recent<HashSet<GameId>>,
    /// Games with the same names and moves have consecutive keys.
    fingerprints: Recent<HashMap<u64, Occasion>>,
}

impl Default for Duplicates {
    fn default() -> Self {
        Self { ids: Recent::new(IDS_REMEMBERED), fingerprints: Recent::new(FINGERPRINTS_REMEMBERED) }
    }
}

impl Duplicates {
    /// Remembers a game, unless it came before. Says whether it is new.
    pub fn insert(&mut self, id: GameId, fingerprint: Fingerprint) -> bool {
        let is_new =
            !self.ids.newer.contains(&id) && !self.ids.older.contains(&id) && self.insert_fingerprint(fingerprint);
        if is_new {
            self.remember_id(id);
        }
        is_new
    }

    pub fn remember_id(&mut self, id: GameId) {
        self.ids.with_room().insert(id);
    }

    /// Says whether it is new.
    pub fn insert_fingerprint(&mut self, Fingerprint { names_and_moves, occasion }: Fingerprint) -> bool {
        for key in (0..MOST_REPLAYS).map(|replay| names_and_moves.wrapping_add(replay)) {
            match self.fingerprints.newer.get(&key).or_else(|| self.fingerprints.older.get(&key)) {
                Some(earlier) if earlier.may_be(occasion) => return false,
                Some(_) => {}
                None => {
                    self.fingerprints.with_room().insert(key, occasion);
                    break;
                }
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_games_are_remembered_and_the_oldest_forgotten() {
        let mut seen = Duplicates { ids: Recent::new(10), fingerprints: Recent::new(3) };
        let occasion = Occasion { at: PlayedAt::default(), is_start: false, words: [1; 2] };
        let mut is_new = |id| seen.insert(GameId(id), Fingerprint { names_and_moves: 100 * id, occasion });
        assert!((0..35).all(&mut is_new));
        assert!(!(25..35).any(&mut is_new));
        assert!(is_new(14));
    }
}
