//! Cutting Lichess's export into whole games as it trickles in, and what their tags say.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::Path;

use chrono::NaiveDate;
use playlike_data::pgn::{parse_date, parse_speed, parse_time};
use playlike_data::{Site, Speed};

use crate::Query;
use crate::account::start_of;

const MAX_GAME_BYTES: u64 = 1 << 20;

pub fn games_in(path: &Path) -> io::Result<impl Iterator<Item = io::Result<Exported>> + use<>> {
    Ok(games_of(BufReader::new(fs_err::File::open(path)?)))
}

pub fn games_of(mut stream: impl BufRead) -> impl Iterator<Item = io::Result<Exported>> {
    std::iter::from_fn(move || Exported::read(&mut stream).transpose())
}

/// A game as Lichess writes it: a tag on each line, and then the moves.
pub struct Exported {
    /// With a blank line before it, so that games can be joined in any order.
    pub text: String,
    pub id: String,
    /// Of its start, in seconds since 1970.
    pub time: i64,
}

#[derive(Debug, thiserror::Error)]
#[error("text that begins {0:?}")]
pub struct NotAnExport(String);

impl Exported {
    /// `None` at the end of the stream.
    fn read(stream: &mut impl BufRead) -> io::Result<Option<Self>> {
        let (mut stream, mut text) = (stream.take(MAX_GAME_BYTES), String::from("\n"));
        let foreign = |text: &str| io::Error::other(NotAnExport(text.trim_start().chars().take(40).collect()));
        loop {
            let mut bytes = Vec::new();
            stream.read_until(b'\n', &mut bytes)?;
            let (line, has_begun) = (String::from_utf8_lossy(&bytes), text.len() > 1);
            let is_blank = line.trim().is_empty();
            match line.ends_with('\n') {
                _ if stream.limit() == 0 => return Err(foreign(&text)),
                _ if !has_begun && !is_blank && !line.starts_with('[') => return Err(foreign(&line)),
                false if !has_begun && is_blank => return Ok(None),
                false => return Err(io::Error::new(ErrorKind::UnexpectedEof, "the reply ends within a game")),
                true if has_begun || !is_blank => text += &line,
                true => {}
            }
            let last_word = line.split_whitespace().next_back();
            if !line.starts_with('[') && matches!(last_word, Some("1-0" | "0-1" | "1/2-1/2" | "*")) {
                let (id, time) = id_and_time(&text).ok_or_else(|| foreign(&text))?;
                return Ok(Some(Self { text, id, time }));
            }
        }
    }

    /// The days are left to Lichess.
    pub fn is_wanted(&self, query: &Query) -> bool {
        tag(&self.text, "Variant").is_none_or(|variant| variant == "Standard")
            && (!query.rated_only || self.is_rated())
            && query.takes_speed(self.speed())
    }

    pub fn speed(&self) -> Option<Speed> {
        parse_speed(tag(&self.text, "TimeControl")?, Site::Lichess)
    }

    /// The `Event` of an arena, a swiss or a simul is the name that its organiser chose, which proves nothing.
    /// There only a change of rating tells.
    fn is_rated(&self) -> bool {
        let event = tag(&self.text, "Event").unwrap_or_default().to_lowercase();
        matches!(Vec::from_iter(event.split(' '))[..], ["rated", _, "game"] | ["rated", _, "tournament", _])
            || ["WhiteRatingDiff", "BlackRatingDiff"].iter().any(|name| tag(&self.text, name).is_some())
    }
}

fn tag<'a>(game: &'a str, name: &str) -> Option<&'a str> {
    game.split_once(&format!("\n[{name} \""))?.1.split('"').next()
}

fn id_and_time(game: &str) -> Option<(String, i64)> {
    let tag = |name| tag(game, name);
    let (date, time) = (parse_date(tag("UTCDate")?).digits, i64::from(parse_time(tag("UTCTime")?)?));
    let day = NaiveDate::from_ymd_opt((date / 10_000) as i32, date / 100 % 100, date % 100)?;
    Some((tag("Site")?.into(), start_of(day) + time / 10_000 * 3600 + time / 100 % 100 * 60 + time % 100))
}
