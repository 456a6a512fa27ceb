//! A move that someone played, beside the engine's values of all that they could have.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::sync::Arc;

use playlike_chess::shakmaty::{Color, Move};
use playlike_chess::{Decision, GameId, Rating};
use playlike_data::{Game, name_key};
use playlike_eval::Statistic;

use crate::{MoveValues, Values};

#[derive(Clone, Debug)]
pub struct Turn {
    /// In the engine's order. A Single-PV analysis has only the best move and the one played.
    pub moves: Vec<Move>,
    pub values: Values,
    /// The place of the move played.
    pub played: usize,
    pub game: GameId,
    /// Plies played before this one.
    pub ply: u16,
    pub rating: Rating,
    /// The whole game, where it is known.
    pub source: Option<Arc<Game>>,
}

impl Turn {
    /// `None` without its game.
    pub fn decision(&self) -> Option<Decision> {
        self.source.as_ref()?.decisions([self.ply.into()]).next()
    }

    pub fn of(decision: &Decision, valued: &MoveValues, source: Option<Arc<Game>>) -> Self {
        let (&Decision { game, ply, .. }, MoveValues { moves, values }) = (decision, valued.clone());
        Self {
            moves,
            values,
            played: valued.place_of(decision.played),
            game,
            ply,
            rating: decision.situation.rating,
            source,
        }
    }

    pub fn mover(&self) -> Color {
        Color::from_white(self.ply.is_multiple_of(2))
    }

    pub fn move_number(&self) -> u16 {
        self.ply / 2 + 1
    }

    pub fn player(&self) -> &str {
        self.source.as_ref().map_or("", |game| &game.players[self.mover()])
    }

    /// How the game ended for the mover: 0, a half or 1.
    pub(crate) fn score(&self) -> Option<f64> {
        self.source.as_ref()?.score_of(self.mover())
    }

    /// What the position is worth to the mover, in centipawns.
    pub(crate) fn value(&self) -> i16 {
        self.values.last()[0]
    }

    /// What `statistic` counts if the move at `option` is played.
    pub(crate) fn worth(&self, statistic: Statistic, option: usize) -> f64 {
        match statistic {
            Statistic::Mm => (option == 0).into(),
            Statistic::Ev => (self.values.delta[option] == 0.0).into(),
            Statistic::Asd => self.values.delta[option],
            Statistic::Swing => self.values.swing[option],
            Statistic::Blunder => self.values.is_blunder_at_depth(option, self.values.depth()).into(),
        }
    }

    pub(crate) fn actual(&self, statistic: Statistic) -> f64 {
        self.worth(statistic, self.played)
    }

    /// Which of `folds` parts its game falls in. A game's id is a hash, so this is as good as random.
    pub(crate) fn fold(&self, folds: usize) -> usize {
        (self.game.0 % folds as u64) as usize
    }
}

pub(crate) fn grouped<'a, Key: Ord>(turns: &[&'a Turn], key: impl Fn(&Turn) -> Key) -> BTreeMap<Key, Vec<&'a Turn>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    turns.iter().for_each(|&turn| groups.entry(key(turn)).or_default().push(turn));
    groups
}

/// Each named player's turns.
pub(crate) fn by_player<'a>(turns: &[&'a Turn]) -> Vec<Vec<&'a Turn>> {
    let players = grouped(turns, |turn| name_key(turn.player()));
    players.into_iter().filter(|(name, _)| !matches!(&**name, "" | "?")).map(|(_, turns)| turns).collect()
}

/// One side's turns in one game.
pub(crate) fn player_games<'a>(turns: &[&'a Turn]) -> Vec<Vec<&'a Turn>> {
    grouped(turns, |turn| (turn.game, turn.ply % 2)).into_values().collect()
}

pub(crate) fn count_games(turns: &[&Turn]) -> usize {
    grouped(turns, |turn| turn.game).len()
}

pub(crate) fn mean(turns: &[&Turn], value: impl Fn(&Turn) -> f64) -> f64 {
    turns.iter().map(|turn| value(turn)).sum::<f64>() / turns.len() as f64
}

pub(crate) fn mean_rating(turns: &[&Turn]) -> f64 {
    mean(turns, |turn| turn.rating.0.into())
}

/// The lowest rating of its band.
pub(crate) fn band_of(Rating(rating): Rating, width: NonZeroU16) -> u16 {
    rating - rating % width
}
