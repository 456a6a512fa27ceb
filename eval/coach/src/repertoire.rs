//! The openings that a player reaches again and again, and where they end.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use playlike_chess::shakmaty::{Chess, Color, Move, Position};
use playlike_chess::tactics::after;
use playlike_data::Game;
use serde::Serialize;

use crate::notation::{numbered, san};

const LONGEST_OPENING: usize = 30;
/// A position is familiar if so many games have it.
const FAMILIAR: usize = 3;
/// A variation is shown if it also has one in so many of its side's games.
const RAREST: usize = 25;
/// A variation goes on in one line while this share of its games do.
const MAIN_LINE: f64 = 0.75;

#[derive(Serialize)]
pub struct Repertoire {
    pub white: Side,
    pub black: Side,
}

#[derive(Serialize)]
pub struct Side {
    #[serde(flatten)]
    pub all: Variation,
    /// The games in which the first unfamiliar position came by the player's own move, and not by the opponent's.
    pub left_by_player: usize,
}

/// The figures are of the games that have all of its moves.
#[derive(Serialize)]
pub struct Variation {
    /// As in `1... e5 2. Nf3`.
    pub moves: String,
    pub games: usize,
    /// From 0 to 1, over those that have a result.
    pub score: Option<f64>,
    /// The median number of the move that leaves the familiar positions for good.
    pub left_at_move: Option<usize>,
    /// The commonest first.
    pub variations: Vec<Variation>,
}

#[derive(Clone, Copy)]
struct Played<'a> {
    game: &'a Game,
    side: Color,
    familiar_plies: usize,
}

pub(crate) fn mean_score<'a>(games: impl Iterator<Item = (&'a Game, Color)>) -> Option<f64> {
    let scores = Vec::from_iter(games.filter_map(|(game, side)| game.score_of(side)));
    (!scores.is_empty()).then(|| scores.iter().sum::<f64>() / scores.len() as f64)
}

/// After each of the first moves.
fn positions(game: &Game) -> impl Iterator<Item = Chess> {
    game.moves.iter().take(LONGEST_OPENING).scan(Chess::default(), |position, &played| {
        position.play_unchecked(played);
        Some(position.clone())
    })
}

impl Repertoire {
    pub fn of(player: &str, games: &[&Game]) -> Self {
        let of_side = |side| {
            Side::of(side, &Vec::from_iter(games.iter().copied().filter(|game| game.side_of(player) == Some(side))))
        };
        Self { white: of_side(Color::White), black: of_side(Color::Black) }
    }
}

impl Side {
    fn of(side: Color, games: &[&Game]) -> Self {
        // By position, so that a transposition is familiar too.
        let mut counts = HashMap::<_, usize>::new();
        for position in games.iter().flat_map(|game| HashSet::<_>::from_iter(positions(game))) {
            *counts.entry(position).or_default() += 1;
        }
        let played = Vec::from_iter(games.iter().map(|&game| {
            let familiar = positions(game).zip(1..).filter(|(position, _)| counts[position] >= FAMILIAR);
            Played { game, side, familiar_plies: familiar.last().map_or(0, |(_, plies)| plies) }
        }));
        let fewest = FAMILIAR.max(games.len().div_ceil(RAREST));
        Self {
            all: Variation::of(String::new(), &Chess::default(), 0, &played, fewest),
            left_by_player: played.iter().filter(|it| it.familiar_plies.is_multiple_of(2) == side.is_white()).count(),
        }
    }
}

/// The moves at `ply` that `fewest` games or more have, with those games. The commonest come first.
fn branches<'a>(games: &[Played<'a>], ply: usize, fewest: usize) -> Vec<(Move, Vec<Played<'a>>)> {
    let mut branches: Vec<(Move, Vec<_>)> = Vec::new();
    for (&next, &played) in games.iter().filter_map(|played| Some((played.game.moves.get(ply)?, played))) {
        match branches.iter_mut().find(|(known, _)| *known == next) {
            Some((_, own)) => own.push(played),
            None => branches.push((next, vec![played])),
        }
    }
    branches.retain(|(_, own)| own.len() >= fewest && ply < LONGEST_OPENING);
    branches.sort_by_key(|(_, own)| Reverse(own.len()));
    branches
}

impl Variation {
    /// `games` have reached `position` by the same `ply` moves, of which `moves` are the last.
    fn of(moves: String, position: &Chess, ply: usize, games: &[Played], fewest: usize) -> Self {
        let variation = |(first, mut own): (Move, Vec<Played>)| {
            let (mut moves, mut position, mut ply) = (numbered(position, first), after(position, first), ply + 1);
            let main = MAIN_LINE * own.len() as f64;
            while let Ok([(next, rest)]) = <[_; 1]>::try_from(branches(&own, ply, fewest))
                && rest.len() as f64 >= main
            {
                let written = if position.turn().is_white() { numbered(&position, next) } else { san(&position, next) };
                (moves, position, ply, own) = (format!("{moves} {written}"), after(&position, next), ply + 1, rest);
            }
            Self::of(moves, &position, ply, &own, fewest)
        };
        let mut left = Vec::from_iter(games.iter().map(|played| played.familiar_plies / 2 + 1));
        left.sort_unstable();
        Self {
            moves,
            games: games.len(),
            score: mean_score(games.iter().map(|played| (played.game, played.side))),
            left_at_move: left.get(left.len() / 2).copied(),
            variations: branches(games, ply, fewest).into_iter().map(variation).collect(),
        }
    }
}
