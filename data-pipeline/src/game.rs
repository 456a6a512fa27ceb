//! A whole game, as a dataset keeps it.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use playlike_chess::{Clock, Decision, GameId, MoveIndex, Past, Rating, Situation};
use serde::de::{IntoDeserializer, value};
use serde::{Deserialize, Serialize};
use shakmaty::{ByColor, Chess, Color, KnownOutcome, Move, Position};
use xxhash_rust::xxh3::xxh3_64;

use crate::name_key;

#[derive(Clone, Debug, PartialEq)]
pub struct Game {
    pub id: GameId,
    pub players: ByColor<String>,
    pub ratings: ByColor<Rating>,
    pub played_at: PlayedAt,
    pub site: Site,
    pub speed: Option<Speed>,
    pub result: Option<KnownOutcome>,
    /// Legal moves from the start position.
    pub moves: Vec<Move>,
    /// The mover's clock after each move. Empty if no move has one.
    pub clocks: Vec<Option<Clock>>,
}

/// When a game began, as decimal digits that sort by time. Unknown parts are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct PlayedAt {
    /// YYYYMMDD.
    pub date: u32,
    /// hhmmss.
    pub time: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Speed {
    Ultrabullet,
    Bullet,
    Blitz,
    Rapid,
    Classical,
    Correspondence,
}

impl fmt::Display for Speed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Speed {
    type Err = value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(name.into_deserializer())
    }
}

/// Where a game was played, as far as that decides the scale of its ratings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Site {
    Lichess,
    #[serde(rename = "chess.com")]
    ChessCom,
    Other,
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Site {
    type Err = value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(name.into_deserializer())
    }
}

pub(crate) fn mover_at(ply: usize) -> Color {
    Color::from_white(ply.is_multiple_of(2))
}

pub(crate) fn move_indices(moves: &[Move]) -> impl Iterator<Item = u16> + '_ {
    let index = |(ply, &played)| MoveIndex::encode(played, mover_at(ply)).index() as u16;
    moves.iter().enumerate().map(index)
}

/// Stored in datasets, and decides which games validate: its value must never change.
pub(crate) fn game_id(players: &ByColor<impl AsRef<str>>, played_at: PlayedAt, moves: &[Move]) -> GameId {
    let mut bytes = Vec::with_capacity(64 + 2 * moves.len());
    for name in players.iter() {
        bytes.extend(name_key(name.as_ref()).as_bytes());
        bytes.push(0);
    }
    bytes.extend(played_at.date.to_le_bytes());
    bytes.extend(played_at.time.to_le_bytes());
    bytes.extend(move_indices(moves).flat_map(u16::to_le_bytes));
    GameId(xxh3_64(&bytes))
}

impl Game {
    pub fn clock(&self, ply: usize) -> Option<Clock> {
        self.clocks.get(ply).copied().flatten()
    }

    /// The side that `player` had, letter case ignored.
    pub fn side_of(&self, player: &str) -> Option<Color> {
        let key = name_key(player);
        self.players.find(|name| name_key(name) == key)
    }

    /// Whether the game belongs to the `share` of all games that is kept for validation.
    pub fn is_validation(&self, share: f64) -> bool {
        (self.id.0 as f64) < share * u64::MAX as f64
    }

    /// The decisions at `plies`, which must ascend, from one replay of the game.
    pub fn decisions(&self, plies: impl IntoIterator<Item = usize>) -> impl Iterator<Item = Decision> {
        let mut position = Chess::default();
        let (mut replayed, moves) = (0, Arc::<[Move]>::from(&*self.moves));
        plies.into_iter().map(move |ply| {
            for &earlier in &self.moves[replayed..ply] {
                position.play_unchecked(earlier);
            }
            replayed = ply;
            let mover = position.turn();
            Decision {
                situation: Situation {
                    position: position.clone(),
                    rating: self.ratings[mover],
                    opponent_rating: self.ratings[!mover],
                    past: Past::in_game(moves.clone(), ply),
                    clock: ply.checked_sub(2).and_then(|last_move| *self.clocks.get(last_move)?),
                },
                played: self.moves[ply],
                outcome: self.result.map(|result| match result.winner() {
                    Some(winner) if winner == mover => 1,
                    Some(_) => -1,
                    None => 0,
                }),
                game: self.id,
                ply: ply as u16,
            }
        })
    }
}
