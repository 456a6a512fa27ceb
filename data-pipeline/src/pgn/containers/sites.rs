//! A game in the JSON of chess.com or Lichess, as the PGN that the site would export for it.

use chrono::DateTime;
use serde::Deserialize;
use serde_json::Value;

use super::records::{begins_with_tag, tag};
use crate::pgn::boundary::first_start;

/// Any object, of which only these fields are kept. They have no fixed types, since the object may be no game.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Entry {
    pgn: Value,
    // chess.com's.
    url: Value,
    rules: Value,
    white: Value,
    black: Value,
    // Lichess's.
    id: Value,
    rated: Value,
    variant: Value,
    initial_fen: Value,
    speed: Value,
    created_at: Value,
    import: Value,
    status: Value,
    winner: Value,
    players: Value,
    clock: Value,
    days_per_turn: Value,
    moves: Value,
    clocks: Value,
}

impl Entry {
    /// `None` if the object is no game.
    pub fn pgn(&self) -> Option<String> {
        let pgn = self.pgn.as_str().unwrap_or_default();
        let has_pgn = first_start(pgn).is_some();
        let is_lichess = self.players["white"].is_object() && (self.moves.is_string() || !self.created_at.is_null());
        let is_chesscom = self.white["username"].is_string() || text(&self.url).contains("chess.com/game/");
        let is_variant = self.rules.as_str().is_some_and(|rules| rules != "chess");
        if is_lichess && !begins_with_tag(pgn) {
            Some(self.lichess_tags() + "\n" + &self.lichess_moves())
        } else if is_variant && (is_chesscom || has_pgn) {
            Some(self.chesscom_tags() + &tag("Variant", &text(&self.rules)) + "\n*")
        } else if has_pgn {
            Some(pgn.into())
        } else {
            is_chesscom.then(|| self.chesscom_tags())
        }
    }

    /// Enough to name a game that is skipped.
    fn chesscom_tags(&self) -> String {
        let tags = [("Link", &self.url), ("White", &self.white["username"]), ("Black", &self.black["username"])];
        tags.map(|(name, value)| tag(name, &text(value))).concat()
    }

    fn lichess_tags(&self) -> String {
        let mode = if self.rated == true { "Rated" } else { "Casual" };
        let mut tags = tag("Event", &format!("{mode} {} game", capitalised(&text(&self.speed))));
        // An imported game was played elsewhere, and at another time than it was created.
        if self.import.is_null() {
            tags += &tag("Site", &format!("https://lichess.org/{}", text(&self.id)));
        }
        tags += &match &self.import["date"] {
            Value::String(date) => tag("Date", date),
            _ => self.start_tags(),
        };
        tags += &player_tags("White", &self.players["white"]);
        tags += &player_tags("Black", &self.players["black"]);
        let variant = text(self.variant.get("key").unwrap_or(&self.variant)).replace("fromPosition", "From Position");
        let others = [
            tag("Result", self.result()),
            tag("TimeControl", &self.time_control()),
            tag("Variant", &variant),
            tag("FEN", &text(&self.initial_fen)),
        ];
        tags + &others.concat()
    }

    fn start_tags(&self) -> String {
        // Client libraries turn the milliseconds into ISO 8601.
        let start = self.created_at.as_f64().and_then(|start| DateTime::from_timestamp_millis(start as i64));
        let start = start.map_or_else(|| text(&self.created_at), |start| start.naive_utc().to_string());
        let (date, time) = start.split_once([' ', 'T']).unwrap_or((&start, ""));
        tag("UTCDate", date) + &tag("UTCTime", time.get(.."hh:mm:ss".len()).unwrap_or(time))
    }

    fn result(&self) -> &'static str {
        match (self.winner.as_str(), self.status.as_str()) {
            (Some("white"), _) => "1-0",
            (Some("black"), _) => "0-1",
            (Some(_), _) | (None, None | Some("created" | "started" | "aborted")) => "*",
            (None, Some(_)) => "1/2-1/2",
        }
    }

    fn time_control(&self) -> String {
        match (&self.clock["initial"], &self.clock["increment"]) {
            (Value::Number(initial), Value::Number(increment)) => format!("{initial}+{increment}"),
            _ if self.days_per_turn.is_number() || self.speed == "correspondence" => "-".into(),
            _ => "?".into(),
        }
    }

    fn lichess_moves(&self) -> String {
        let moves = self.moves.as_str().unwrap_or_default().split_whitespace().enumerate().map(|(ply, written)| {
            // So that nothing in a move can open a tag or a comment.
            let written =
                written.replace(|letter: char| !letter.is_ascii_alphanumeric() && !"+#=-@".contains(letter), "_");
            let clock = self.clocks[ply].as_f64().map(clock_comment).unwrap_or_default();
            format!("{}{} {written} {clock}", ply / 2 + 1, [".", "..."][ply % 2])
        });
        moves.collect::<String>() + self.result()
    }
}

fn player_tags(side: &str, player: &Value) -> String {
    let user = &player["user"];
    let (name, title) = match &player["aiLevel"] {
        Value::Null => {
            let names = [&user["name"], &user["id"], &player["userId"], &player["name"]];
            (names.into_iter().find_map(Value::as_str).unwrap_or("Anonymous").into(), text(&user["title"]))
        }
        level => (format!("lichess AI level {}", text(level)), "BOT".into()),
    };
    let tags = [("", name), ("Elo", text(&player["rating"])), ("Title", title)];
    tags.map(|(suffix, value)| tag(&format!("{side}{suffix}"), &value)).concat()
}

/// Rounded to seconds, as in Lichess's PGN, so that both give the same positions.
fn clock_comment(centiseconds: f64) -> String {
    let seconds = (centiseconds / 100.0).round() as u32;
    format!("{{ [%clk {}:{:02}:{:02}] }} ", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// Empty for a value that is missing.
fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn capitalised(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}
