//! What the tags say of when a game was played.

use super::Tags;
use crate::PlayedAt;
use crate::pgn::date::{Date, days_apart, parse_date, parse_time};

pub struct Dating<'a> {
    pub played_at: PlayedAt,
    /// From `UTCDate` or `Date`, and `UTCTime` or `Time`, taken at their word. A game's id holds this.
    pub as_tagged: PlayedAt,
    /// The date's tag, if it could not be read in full.
    pub unclear: Option<&'a str>,
    /// Whether `UTCDate` has turned out to be another day's.
    pub was_imported: bool,
}

impl<'a> Tags<'a> {
    pub fn dating(&self) -> Dating<'a> {
        let utc = parse_date(&self.utc_date);
        let local = if *self.date == *self.utc_date { utc } else { parse_date(&self.date) };
        let trusts_utc = utc.digits > 0 && utc.is_clear || self.date.is_empty();
        let (tag, date) = if trusts_utc { (&self.utc_date, utc) } else { (&self.date, local) };
        let start = parse_time(&self.utc_time).or_else(|| parse_time(&self.time));
        let as_tagged = PlayedAt { date: date.digits, time: start.unwrap_or(0) };

        // Studies, broadcasts and imports keep the game's `Date`, and stamp it with the time of their own making.
        let was_imported = trusts_utc
            && utc.digits > 0
            && (are_apart(local, utc) || local.digits == 0 && self.site.contains("/study/"));
        let (tag, date, start) =
            if was_imported { (&self.date, local, parse_time(&self.time)) } else { (tag, date, start) };
        let time = start.or_else(|| parse_time(&self.start_time)).or_else(|| parse_time(&self.end_time));
        let played_at = PlayedAt { date: date.digits, time: time.unwrap_or(0) };
        Dating { played_at, as_tagged, unclear: tag.text.filter(|_| !date.is_clear), was_imported }
    }
}

/// By more than a time zone can explain.
fn are_apart(local: Date, utc: Date) -> bool {
    match (local.digits, utc.digits) {
        (local, utc) if local == utc || local == 0 => false,
        (local, utc) if let Some(days) = days_apart(local, utc) => days > 1,
        (local, utc) if local % 10_000 == 0 => local / 10_000 != utc / 10_000,
        (local, utc) => local / 100 != utc / 100,
    }
}
