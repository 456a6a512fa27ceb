//! From a table of positions to situations and decisions.

use std::fmt::Display;
use std::str::FromStr;

use playlike_chess::{
    Attributed, Clock, Conditions, Decision, GameId, Line, Rating, Situation, TimeControl, legal_move,
};

use crate::columns::{Numbers, Texts};
use crate::{Rows, TableError};

impl Rows<'_> {
    /// `usual` is the rating of a row that has none.
    pub fn situations(&self, usual: Rating) -> Result<Vec<Situation>, TableError> {
        if self.require("history", "").is_err() {
            self.require("fen", "the position of each row")?;
        }
        let [fen, start] = [self.texts("fen")?, self.texts("start_fen")?];
        let (history, earlier_clocks) = (self.lists_of_moves("history")?, self.lists_of_numbers("clock_history")?);
        let ratings = [self.numbers("rating")?, self.numbers("opponent_rating")?];
        let clocks = [self.numbers("clock")?, self.numbers("opponent_clock")?];
        let [base, increment] = [self.numbers("base_seconds")?, self.numbers("increment_seconds")?];
        let [control, site, speed] = [self.texts("time_control")?, self.texts("site")?, self.texts("speed")?];
        self.map(|row| {
            let rating_in = |column: &Numbers, name| {
                let rating = column.within(row, name, [1.0, Rating::MAX.0.into()])?;
                Ok::<_, String>(rating.map(|rating| Rating(rating.round() as u16)))
            };
            let rating = rating_in(&ratings[0], "rating")?.unwrap_or(usual);
            let line = line_of(fen.at(row), start.at(row), history.moves(row), history.is_given(row))?;
            let mut situation = line.situation(rating, rating_in(&ratings[1], "opponent_rating")?.unwrap_or(rating));

            let earlier = earlier_clocks.numbers(row).into_iter();
            let earlier =
                earlier.map(|seconds| clock("clock_history", Some(seconds).filter(|seconds| !seconds.is_nan())));
            let (earlier, plies) = (earlier.collect::<Result<Vec<_>, _>>()?, situation.past.moves().len());
            if plies > 0 && earlier.iter().any(Option::is_some) {
                if earlier.len() != plies {
                    return Err(format!(
                        "`clock_history` has {} clocks for the {plies} moves of `history`; give one for each",
                        earlier.len()
                    ));
                }
                situation.past = situation.past.with_clocks(earlier.into());
            }
            let increment = clock("increment_seconds", increment.at(row))?.unwrap_or(Clock(0));
            let in_seconds = clock("base_seconds", base.at(row))?.map(|base| TimeControl { base, increment });
            Ok(Situation {
                clock: clock("clock", clocks[0].at(row))?,
                opponent_clock: clock("opponent_clock", clocks[1].at(row))?,
                conditions: Conditions {
                    site: parsed(&site, row, "site")?,
                    speed: parsed(&speed, row, "speed")?,
                    time_control: parsed(&control, row, "time_control")?.or(in_seconds),
                },
                ..situation
            })
        })
    }

    /// Without a column of games, each row is a game of its own.
    pub fn decisions(&self) -> Result<Attributed, TableError> {
        self.require("played", "the move that was played")?;
        let (situations, games) = (self.situations(Rating::TYPICAL)?, self.games()?);
        let [played, players] = [self.texts("played")?, self.texts("player")?];
        let [plies, think_times, outcomes] =
            [self.numbers("ply")?, self.numbers("think_seconds")?, self.numbers("outcome")?];
        let decisions = self.map(|row| {
            let (situation, text) = (&situations[row], played.at(row).unwrap_or_default());
            let illegal =
                || format!("`played` is {text:.20?}, which is not legal there; write moves as e2e4, or as e4");
            let outcome = match outcomes.at(row) {
                Some(outcome) if ![-1.0, 0.0, 1.0].contains(&outcome) => {
                    return Err(format!("`outcome` is {outcome}; give 1, 0 or -1 for the mover's win, draw or loss"));
                }
                outcome => outcome.map(|outcome| outcome as i8),
            };
            Ok(Decision {
                played: legal_move(&situation.position, text).ok_or_else(illegal)?,
                think_time: clock("think_seconds", think_times.at(row))?,
                game: games.as_ref().map_or(GameId((self.first() + row) as u64), |games| games[row]),
                ply: plies.ply(row)?.unwrap_or(situation.ply()),
                situation: situation.clone(),
                outcome,
            })
        })?;
        let players = (0..self.count()).map(|row| players.at(row).unwrap_or_default().into()).collect();
        Ok(Attributed { players, decisions })
    }
}

/// `history` leads from `start` to `fen`. Either of those two alone will do.
fn line_of(fen: Option<&str>, start: Option<&str>, history: Vec<&str>, has_history: bool) -> Result<Line, String> {
    let read = |name, text| Line::read(text).map_err(|problem| format!("`{name}`: {problem}"));
    let given = fen.map(|fen| read("fen", fen)).transpose()?;
    match given {
        Some(given) if history.is_empty() => return Ok(given),
        None if !has_history => {
            return Err("it has no `fen` and no `history`; give one of them, or drop the row".into());
        }
        _ => {}
    }
    let remedy = "it must have every move that led to the position, from `start_fen` or else from the standard start";
    let start = start.map(|start| read("start_fen", start)).transpose()?.unwrap_or_default();
    let line = start.then(history).map_err(|problem| format!("`history`: {problem}; {remedy}"))?;
    match given.is_none_or(|given| given.end() == line.end()) {
        true => Ok(line),
        false => Err(format!("`history` leads to {}, and not to `fen`; {remedy}", line.fen())),
    }
}

fn clock(name: &str, seconds: Option<f64>) -> Result<Option<Clock>, String> {
    seconds
        .map(|seconds| Clock::try_from(seconds).map_err(|remedy| format!("`{name}` has {seconds}; {remedy}")))
        .transpose()
}

fn parsed<T: FromStr<Err: Display>>(column: &Texts, row: usize, name: &str) -> Result<Option<T>, String> {
    let parse =
        |text: &str| text.to_lowercase().parse().map_err(|problem| format!("`{name}` is {text:.40?}; {problem}"));
    column.at(row).map(parse).transpose()
}
