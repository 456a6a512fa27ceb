//! Choosing among players, in memory that does not grow with their number.

use std::cmp::Reverse;
use std::collections::HashMap;

use playlike_chess::{Rating, RatingBin};
use serde::Serialize;
use shakmaty::Color;

use crate::names::{is_garbled, name_key, spelling_key};
use crate::{DataError, Game};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PlayerSummary {
    /// As their first game spells it.
    pub name: String,
    pub games: u64,
    /// Scored positions with this player to move.
    pub positions: u64,
    /// The mean over their games.
    pub rating: Rating,
}

impl PlayerSummary {
    /// `?` is PGN's unknown name, and so stands for many people.
    pub fn is_one_person(&self) -> bool {
        !matches!(&*self.name, "" | "?")
    }
}

/// The few players of highest rank among any number that are offered. The earlier wins a tie.
pub(crate) struct Leaders<Rank> {
    count: usize,
    held: Vec<(Rank, PlayerSummary)>,
    /// What a newcomer must beat, once there are enough.
    bar: Option<Rank>,
}

impl<Rank: Copy + Ord> Leaders<Rank> {
    pub fn new(count: usize) -> Self {
        Self { count, held: Vec::new(), bar: None }
    }

    pub fn offer(&mut self, rank: Rank, player: &PlayerSummary) {
        if Some(rank) > self.bar {
            self.held.push((rank, player.clone()));
        }
        if self.held.len() / 2 > self.count {
            self.trim();
            self.bar = self.held.last().map(|&(rank, _)| rank);
        }
    }

    fn trim(&mut self) {
        self.held.sort_by_key(|&(rank, _)| Reverse(rank));
        self.held.truncate(self.count);
    }

    /// The highest first.
    pub fn finish(mut self) -> Vec<PlayerSummary> {
        self.trim();
        self.held.into_iter().map(|(_, player)| player).collect()
    }
}

/// Finds the players with the most games in each rating bin.
pub struct MostFrequent {
    min_positions: u64,
    bins: [Leaders<u64>; RatingBin::COUNT],
}

impl MostFrequent {
    pub fn new(per_bin: usize, min_positions: u64) -> Self {
        Self { min_positions, bins: std::array::from_fn(|_| Leaders::new(per_bin)) }
    }

    pub fn offer(&mut self, player: &PlayerSummary) {
        if player.positions >= self.min_positions && player.is_one_person() {
            self.bins[player.rating.bin().index()].offer(player.games, player);
        }
    }

    /// Lowest bin first. A bin may stay empty.
    pub fn finish(self) -> Vec<PlayerSummary> {
        self.bins.into_iter().flat_map(Leaders::finish).collect()
    }
}

/// Names with their places in a list, looked up without regard to letter case or spacing.
#[derive(Clone, Debug, Default)]
pub struct Roster(HashMap<String, usize>);

impl Roster {
    pub fn new<'a>(names: impl IntoIterator<Item = &'a String>) -> Self {
        Self(names.into_iter().enumerate().map(|(place, name)| (spelling_key(name), place)).collect())
    }

    pub(crate) fn add_spelling(&mut self, spelling: &str, place: usize) {
        self.0.insert(spelling_key(spelling), place);
    }

    pub fn place_of(&self, name: &str) -> Option<usize> {
        self.0.get(&spelling_key(name)).copied()
    }

    pub fn plays_in(&self, game: &Game) -> bool {
        Color::ALL.into_iter().any(|side| self.place_of(&game.players[side]).is_some())
    }
}

/// Whom a user may have meant by a name that no player has.
pub(crate) struct Suggestions<'a> {
    name: &'a str,
    key: String,
    nearest: Leaders<u32>,
    frequent: Leaders<u64>,
    has_garbled: bool,
}

impl<'a> Suggestions<'a> {
    pub fn new(name: &'a str) -> Self {
        Self { name, key: name_key(name), nearest: Leaders::new(5), frequent: Leaders::new(5), has_garbled: false }
    }

    pub fn offer(&mut self, player: &PlayerSummary) {
        self.has_garbled |= is_garbled(&player.name);
        let other = name_key(&player.name);
        // Letter by letter, `Magnus Carlsen` is far from `Carlsen,M`.
        let words = self.key.split(|character: char| !character.is_alphanumeric());
        let shared: usize = words.filter(|word| word.len() > 2 && other.contains(word)).map(str::len).sum();
        let likeness = strsim::jaro_winkler(&self.key, &other) + 2.0 * shared as f64 / self.key.len().max(1) as f64;
        if likeness > 0.7 {
            self.nearest.offer((1e6 * likeness) as u32, player);
        }
        if player.is_one_person() {
            self.frequent.offer(player.games, player);
        }
    }

    pub fn into_error(self, games: String) -> DataError {
        let nearest = Vec::from_iter(self.nearest.finish().into_iter().map(|player| player.name));
        let with_games = |PlayerSummary { name, games, .. }| format!("{name:?} ({games})");
        let frequent = Vec::from_iter(self.frequent.finish().into_iter().map(with_games)).join(", ");
        let mut suggestions = match (&nearest[..], &*frequent) {
            (_, "") => "these games name no players; add White and Black tags".into(),
            ([], _) => format!("no name is near it, and the most frequent are {frequent}"),
            _ => format!("the nearest names are {nearest:?}, and the most frequent {frequent}"),
        };
        if self.has_garbled {
            suggestions +=
                ". Some names could not be decoded; give the file's encoding, as in `--encoding windows-1252`";
        }
        DataError::UnknownPlayer { name: self.name.into(), games, suggestions }
    }
}
