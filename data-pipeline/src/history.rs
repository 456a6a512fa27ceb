//! A player's games in date order, and the protocol's split into adapting and testing.

use std::collections::{HashMap, HashSet};

use playlike_chess::{Clock, Decision};
use serde::{Deserialize, Serialize};
use shakmaty::Color;

use crate::{Game, PlayedAt, PlyFilter};

/// Which of a player's earlier positions to adapt on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Window {
    /// The latest, since people change over the years.
    #[default]
    Recent,
    /// The earliest, as in the paper.
    First,
}

#[derive(Clone, Debug)]
pub struct History {
    name: String,
    /// Oldest first, each with the side whose moves count; `None` for both.
    games: Vec<(Game, Option<Color>)>,
    filter: PlyFilter,
}

impl History {
    /// `games` are in file order. The player's name is taken as the latest game spells it.
    pub fn of_player(name: &str, games: Vec<Game>, filter: PlyFilter) -> Self {
        Self::of_person(&[name.into()], games, filter)
    }

    /// For one who plays under several names, and is then known by the first.
    pub(crate) fn of_person(names: &[String], games: impl IntoIterator<Item = Game>, filter: PlyFilter) -> Self {
        let with_side = |game: Game| names.iter().find_map(|name| game.side_of(name)).map(|side| (game, Some(side)));
        let mut history = Self::in_date_order(games.into_iter().filter_map(with_side).collect(), filter);
        let latest = history.games().rev().find_map(|game| Some(&game.players[game.side_of(&names[0])?]));
        history.name = latest.unwrap_or(&names[0]).clone();
        for (game, side) in history.games.iter_mut().filter(|(game, _)| game.side_of(&names[0]).is_none()) {
            side.iter().for_each(|&side| game.players[side] = history.name.clone());
        }
        history
    }

    /// The moves of both sides.
    pub fn of_everyone(games: Vec<Game>, filter: PlyFilter) -> Self {
        Self::in_date_order(games.into_iter().map(|game| (game, None)).collect(), filter)
    }

    fn in_date_order(mut games: Vec<(Game, Option<Color>)>, filter: PlyFilter) -> Self {
        // The `maia2` filter keeps duplicates, and a split must not fall between two copies.
        let mut seen = HashSet::new();
        games.retain(|(game, _)| seen.insert(game.id));
        // Games of one day often have no time. In a file that runs newest first, so do they.
        let steps = games.windows(2).map(|pair| pair[1].0.played_at.cmp(&pair[0].0.played_at) as i64);
        if steps.sum::<i64>() < 0 {
            games.reverse();
        }
        games.sort_by_key(|(game, _)| game.played_at);
        Self { name: String::new(), games, filter }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn games(&self) -> impl DoubleEndedIterator<Item = &Game> {
        self.games.iter().map(|(game, _)| game)
    }

    pub fn into_games(self) -> Vec<Game> {
        self.games.into_iter().map(|(game, _)| game).collect()
    }

    pub fn positions(&self) -> usize {
        self.positions_by_game().sum()
    }

    fn positions_by_game(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.games.iter().map(|(game, side)| self.filter.scored_plies(game, *side).count())
    }

    /// Warns if some games' place in the order is a guess.
    pub fn warn_of_undated_games(&self) {
        let undated = self.games().filter(|game| game.played_at.date == 0).count();
        if undated > 0 {
            tracing::warn!("{undated} of {} games have no date, and count as the oldest", self.games.len());
        }
    }

    /// The same games, of which other plies count.
    pub fn with_limits(self, min_clock: Option<Clock>, min_ply: Option<u16>) -> Self {
        Self { filter: self.filter.with_limits(min_clock, min_ply), ..self }
    }

    /// Keeps the games for which `keep` holds.
    pub fn retain(&mut self, keep: impl Fn(&Game) -> bool) {
        self.games.retain(|(game, _)| keep(game));
    }

    /// Takes out the latest games that hold the last `positions` positions. A game is never
    /// divided, so nothing of those games is left here to learn from.
    pub fn split_off_last(&mut self, positions: usize) -> Self {
        let games = games_to_reach(positions, self.positions_by_game().rev());
        Self { name: self.name.clone(), games: self.games.split_off(self.games.len() - games), filter: self.filter }
    }

    /// When the earliest game was played.
    pub fn start(&self) -> PlayedAt {
        self.games().next().map(|game| game.played_at).unwrap_or_default()
    }

    /// Exactly `positions` decisions from one end, or all if there are fewer. Oldest first.
    pub fn decisions(&self, window: Window, positions: usize) -> Vec<Decision> {
        let games = match window {
            Window::First => &self.games[..games_to_reach(positions, self.positions_by_game())],
            Window::Recent => {
                &self.games[self.games.len() - games_to_reach(positions, self.positions_by_game().rev())..]
            }
        };
        let mut decisions: Vec<Decision> =
            games.iter().flat_map(|(game, side)| game.decisions(self.filter.scored_plies(game, *side))).collect();
        match window {
            Window::First => decisions.truncate(positions),
            Window::Recent => drop(decisions.drain(..decisions.len().saturating_sub(positions))),
        }
        decisions
    }

    /// The decisions of the first ten plies that are not scored, in the games that `later` are from.
    pub fn openings_before(&self, later: &[Decision]) -> Vec<Decision> {
        let wanted: HashSet<_> = later.iter().map(|decision| decision.game).collect();
        let games = self.games.iter().filter(|(game, _)| wanted.contains(&game.id));
        games.flat_map(|(game, side)| game.decisions(self.filter.opening_plies(game, *side))).collect()
    }

    /// `later` and [`Self::openings_before`] them, in the order that they were made.
    pub fn with_openings(&self, later: &[Decision]) -> Vec<Decision> {
        let places = HashMap::<_, usize>::from_iter(self.games().map(|game| game.id).zip(0..));
        let mut all = [&self.openings_before(later), later].concat();
        all.sort_by_key(|each| (places.get(&each.game), each.ply));
        all
    }

    /// The moves of the games that `scored` are from, which the filter leaves out.
    pub fn unscored_beside(&self, scored: &[Decision]) -> Vec<Decision> {
        let wanted: HashSet<_> = scored.iter().map(|decision| decision.game).collect();
        let of_game = |(game, side): &(Game, Option<Color>)| {
            let counted = HashSet::<_>::from_iter(self.filter.scored_plies(game, *side));
            let all = self.filter.with_limits(Some(Clock(0)), Some(0)).scored_plies(game, *side);
            Vec::from_iter(game.decisions(all.filter(|ply| !counted.contains(ply))))
        };
        self.games.iter().filter(|(game, _)| wanted.contains(&game.id)).flat_map(of_game).collect()
    }
}

/// How many games, taken in turn, it takes to have `positions` positions.
fn games_to_reach(positions: usize, positions_by_game: impl Iterator<Item = usize>) -> usize {
    let mut reached = 0;
    positions_by_game
        .take_while(|count| {
            let needed = reached < positions;
            reached += count;
            needed
        })
        .count()
}
