//! Lichess's export of a player's games, with the behaviour of `exportByUser` in lila's `GameApiV2.scala`
//! and the tags of its `PgnDump.scala`.

use std::cmp::Reverse;

use chrono::DateTime;

use crate::server::{Reply, Request};

/// 2024-01-01, in milliseconds.
pub const NEW_YEAR: i64 = 1_704_067_200_000;
pub const DAY: i64 = 86_400_000;
const MOST_FROM_THE_INDEX: usize = 10_000;

#[derive(Clone, Copy)]
pub struct Game {
    pub number: usize,
    pub start: i64,
    pub last_move: i64,
    pub event: &'static str,
    pub is_rated: bool,
    pub changed_ratings: bool,
    pub variant: &'static str,
    /// A value of `perfType`.
    pub perf: &'static str,
    pub time_control: &'static str,
}

impl Game {
    /// They begin 400 ms apart, so that some share a second.
    pub fn blitz(number: usize) -> Self {
        let start = NEW_YEAR + 400 * number as i64;
        Self {
            number,
            start,
            last_move: start + 300,
            event: "rated blitz game",
            is_rated: true,
            changed_ratings: true,
            variant: "Standard",
            perf: "blitz",
            time_control: "180+0",
        }
    }

    /// One that began ten days before it ended.
    pub fn correspondence(number: usize) -> Self {
        let (game, event) = (Self::blitz(number), "rated correspondence game");
        Self { start: game.start - 10 * DAY, event, perf: "correspondence", time_control: "3 days per move", ..game }
    }

    pub fn pgn(&self) -> String {
        let Self { number, event, variant, time_control, .. } = self;
        let start = DateTime::from_timestamp_millis(self.start).unwrap();
        let (date, time) = (start.date_naive().to_string().replace('-', "."), &start.time().to_string()[..8]);
        let changes = if self.changed_ratings { "[WhiteRatingDiff \"+6\"]\n[BlackRatingDiff \"-6\"]\n" } else { "" };
        format!(
            "[Event \"{event}\"]\n[Site \"https://lichess.org/{number}\"]\n[UTCDate \"{date}\"]\n[UTCTime \"{time}\"]\n\
             {changes}[Variant \"{variant}\"]\n[TimeControl \"{time_control}\"]\n\n1. e4 {{ [%clk 0:03:00] }} 1-0\n\n\n"
        )
    }
}

pub fn blitz_games(count: usize) -> Vec<Game> {
    (0..count).map(Game::blitz).collect()
}

/// Those that the request chooses, in the order in which they are sent.
pub fn chosen(games: &[Game], request: &Request) -> Vec<Game> {
    let uses_index = ["perfType", "rated", "color", "analysed"].iter().any(|name| request.parameter(name).is_some());
    let time = |game: &Game| if uses_index { game.last_move } else { game.start };
    let number = |name, default| request.parameter(name).map_or(default, |value| value.parse().unwrap());
    let period = number("since", 0)..number("until", i64::MAX);
    let is_chosen = |game: &Game| {
        period.contains(&time(game))
            && request.parameter("perfType").is_none_or(|perfs| perfs.split(',').any(|perf| perf == game.perf))
            && request.parameter("rated").is_none_or(|rated| rated == game.is_rated.to_string())
    };
    let mut games = Vec::from_iter(games.iter().copied().filter(is_chosen));
    games.sort_by_key(|game| Reverse(time(game)));
    games.truncate(if uses_index { MOST_FROM_THE_INDEX } else { usize::MAX });
    games.truncate(number("max", i64::MAX) as usize);
    games
}

pub fn reply_of(games: &[Game]) -> Reply {
    Reply::new(200, String::from_iter(games.iter().map(Game::pgn)))
}

pub fn export(games: &[Game], request: &Request) -> Reply {
    reply_of(&chosen(games, request))
}
