//! A whole game, as a dataset keeps it.

use std::sync::Arc;

use playlike_chess::{
    Clock, Conditions, Decision, GameId, MoveIndex, Past, Rating, Site, Situation, Speed, TimeControl,
};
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
    /// Of the first period. A correspondence game has none.
    pub time_control: Option<TimeControl>,
    pub result: Option<KnownOutcome>,
    /// Legal moves from the start position.
    pub moves: Vec<Move>,
    /// The mover's clock after each move. Empty if no move has one.
    pub clocks: Vec<Option<Clock>>,
    /// Its page on Lichess or chess.com. A dataset does not keep it.
    pub link: Option<Box<str>>,
}

/// When a game began, as decimal digits that sort by time. Unknown parts are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct PlayedAt {
    /// YYYYMMDD.
    pub date: u32,
    /// hhmmss.
    pub time: u32,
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

    /// [`Self::link`], to the position after so many plies where the site allows that.
    pub fn link_at(&self, ply: u16) -> Option<String> {
        let at = |link| if self.site == Site::Lichess { format!("{link}#{ply}") } else { format!("{link}") };
        self.link.as_ref().map(at)
    }

    /// In Lichess's arenas a player may go berserk: they start with half the time, and get no increment.
    fn time_control_of(&self, side: Color) -> Option<TimeControl> {
        let control = self.time_control?;
        let halved = TimeControl { base: Clock(control.base.0 / 2), increment: Clock(0) };
        let is_berserk = self.site == Site::Lichess && self.clock(side.fold_wb(0, 1)) == Some(halved.base);
        Some(if is_berserk && halved.base > Clock(0) { halved } else { control })
    }

    /// The side that `player` had, letter case ignored.
    pub fn side_of(&self, player: &str) -> Option<Color> {
        let key = name_key(player);
        self.players.find(|name| name_key(name) == key)
    }

    /// 0, a half or 1. `None` if the game was not finished.
    pub fn score_of(&self, side: Color) -> Option<f64> {
        Some(self.result?.winner().map_or(0.5, |winner| f64::from(winner == side)))
    }

    /// Whether the game belongs to the `share` of all games that is kept for validation.
    pub fn is_validation(&self, share: f64) -> bool {
        (self.id.0 as f64) < share * u64::MAX as f64
    }

    /// The decisions at `plies`, which must ascend, from one replay of the game.
    pub fn decisions(&self, plies: impl IntoIterator<Item = usize>) -> impl Iterator<Item = Decision> {
        let mut position = Chess::default();
        let (mut replayed, moves) = (0, Arc::<[Move]>::from(&*self.moves));
        // On chess.com, the clock of a daily game does not count down.
        let clocks = Arc::<[_]>::from(if self.speed == Some(Speed::Correspondence) { &[] } else { &*self.clocks });
        plies.into_iter().map(move |ply| {
            for &earlier in &self.moves[replayed..ply] {
                position.play_unchecked(earlier);
            }
            replayed = ply;
            let mover = position.turn();
            let past = Past::in_game(moves.clone(), ply).with_clocks(clocks.clone());
            let (time_control, clock) = (self.time_control_of(mover), past.clock_before(2));
            Decision {
                think_time: time_control.and_then(|control| control.time_spent(clock?, self.clock(ply)?)),
                situation: Situation {
                    position: position.clone(),
                    rating: self.ratings[mover],
                    opponent_rating: self.ratings[!mover],
                    clock,
                    opponent_clock: past.clock_before(1),
                    conditions: Conditions { site: Some(self.site), speed: self.speed, time_control },
                    past,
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
