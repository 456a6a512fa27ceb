//! Choosing players from a dataset: prototypes, and people to test on.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::fmt::Display;

use playlike_encoding::{Rating, RatingBin};
use shakmaty::Color;

use crate::game::name_key;
use crate::{DataError, Game};

/// What a dataset's index knows of a player.
#[derive(Clone, Debug, PartialEq)]
pub struct PlayerSummary {
    /// In lower case.
    pub name: String,
    pub games: u64,
    /// Scored positions with this player to move.
    pub positions: u64,
    /// The mean over their games.
    pub rating: Rating,
}

/// The `per_bin` players with the most games in each rating bin, lowest bin first, among those
/// with at least `min_positions`. A bin may stay empty.
pub fn most_frequent(mut players: Vec<PlayerSummary>, per_bin: usize, min_positions: u64) -> Vec<PlayerSummary> {
    // `?` is PGN's unknown name, and so stands for many people.
    players.retain(|player| player.positions >= min_positions && !matches!(&*player.name, "" | "?"));
    players.sort_by_cached_key(|player| (player.rating.bin(), Reverse(player.games), player.name.clone()));
    let mut taken = [0; RatingBin::COUNT];
    players.retain(|player| {
        let taken = &mut taken[player.rating.bin().index()];
        *taken += 1;
        *taken <= per_bin
    });
    players
}

/// Names with their places in a list, looked up without regard to letter case.
#[derive(Clone, Debug, Default)]
pub struct Roster(HashMap<String, usize>);

impl Roster {
    pub fn new<'a>(names: impl IntoIterator<Item = &'a String>) -> Self {
        Self(names.into_iter().enumerate().map(|(place, name)| (name_key(name), place)).collect())
    }

    pub fn place_of(&self, name: &str) -> Option<usize> {
        self.0.get(&name_key(name)).copied()
    }

    pub fn plays_in(&self, game: &Game) -> bool {
        Color::ALL.into_iter().any(|side| self.place_of(&game.players[side]).is_some())
    }

    pub(crate) fn keys(&self) -> HashSet<String> {
        self.0.keys().cloned().collect()
    }
}

pub fn unknown_player<'a>(name: &str, games: &dyn Display, known: impl Iterator<Item = &'a str>) -> DataError {
    let key = name_key(name);
    let mut known: Vec<(f64, &str)> =
        known.map(|other| (strsim::jaro_winkler(&key, &name_key(other)), other)).collect();
    known.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    DataError::UnknownPlayer {
        name: name.into(),
        games: games.to_string(),
        nearest: known.iter().take(5).map(|(_, name)| name.to_string()).collect(),
    }
}
