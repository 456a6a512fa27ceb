//! A game's tags, and what they mean on each site.

use std::borrow::Cow;

use playlike_encoding::Rating;
use shakmaty::{ByColor, KnownOutcome};

use super::Fault;
use super::movetext::parse_result;
use crate::{PlayedAt, SkipCause, Speed};

const START_POSITION: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq";

/// The tags that playlike uses. A missing one is empty.
#[derive(Default)]
pub struct Tags<'a> {
    pub event: Cow<'a, str>,
    pub time_control: Cow<'a, str>,
    site: Cow<'a, str>,
    names: ByColor<Cow<'a, str>>,
    ratings: ByColor<Cow<'a, str>>,
    titles: ByColor<Cow<'a, str>>,
    rating_change: Cow<'a, str>,
    result: Cow<'a, str>,
    date: Cow<'a, str>,
    utc_date: Cow<'a, str>,
    utc_time: Cow<'a, str>,
    variant: Cow<'a, str>,
    fen: Cow<'a, str>,
}

/// White space, or a byte-order mark left over from joining files.
pub fn is_blank(character: char) -> bool {
    character.is_whitespace() || character == '\u{feff}'
}

/// The name of the tag that `text` begins with, and what follows its opening quote.
fn open_tag(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix('[')?.trim_ascii_start();
    let (name, rest) =
        text.split_at(text.bytes().position(|byte| !byte.is_ascii_alphanumeric() && !b"_-".contains(&byte))?);
    Some((name, rest.trim_ascii_start().strip_prefix('"')?)).filter(|_| !name.is_empty())
}

pub fn tag_name(line: &str) -> Option<&str> {
    open_tag(line).map(|(name, _)| name)
}

/// What is left of a line after the whole tags that it begins with.
pub fn after_tags(mut line: &str) -> &str {
    while let Some((_, rest)) = open_tag(line).and_then(|(_, value)| close_tag(value)) {
        line = rest.trim_start_matches(is_blank);
    }
    line
}

/// A tag's value, and what follows the tag. It ends at the first quote with a `]` after it, since
/// many programs do not escape the quotes inside.
fn close_tag(text: &str) -> Option<(Cow<'_, str>, &str)> {
    let mut escaped = false;
    for (at, byte) in text.bytes().enumerate().take_while(|&(_, byte)| byte != b'\n') {
        if byte == b'"'
            && let Some(rest) = text[at + 1..].trim_ascii_start().strip_prefix(']')
            // A lone backslash, as in a Windows path, may stand before the line's last quote.
            && (!escaped || rest.is_empty() || rest.starts_with('\n'))
        {
            let value = text[..at].trim();
            let unescaped = match value.contains('\\') {
                true => value.replace("\\\"", "\"").replace("\\\\", "\\").into(),
                false => value.into(),
            };
            return Some((unescaped, rest));
        }
        escaped = byte == b'\\' && !escaped;
    }
    None
}

impl<'a> Tags<'a> {
    /// The tags at the start of `text`, and the movetext after them.
    pub(super) fn parse(mut text: &'a str) -> Result<(Self, &'a str), Fault<'a>> {
        let mut tags = Self::default();
        loop {
            text = text.trim_start_matches(is_blank);
            if text.starts_with(['%', ';']) {
                text = &text[text.find('\n').unwrap_or(text.len())..];
            } else if text.starts_with('[') {
                let tag = open_tag(text).and_then(|(name, rest)| Some((name, close_tag(rest)?)));
                let (name, (value, rest)) = tag.ok_or(Fault { cause: SkipCause::BadTag, at: text })?;
                tags.set(name, value);
                text = rest;
            } else {
                return Ok((tags, text));
            }
        }
    }

    fn set(&mut self, name: &str, value: Cow<'a, str>) {
        *match name {
            "Event" => &mut self.event,
            "Site" => &mut self.site,
            "White" => &mut self.names.white,
            "Black" => &mut self.names.black,
            "WhiteElo" => &mut self.ratings.white,
            "BlackElo" => &mut self.ratings.black,
            "WhiteTitle" => &mut self.titles.white,
            "BlackTitle" => &mut self.titles.black,
            "WhiteRatingDiff" => &mut self.rating_change,
            "Result" => &mut self.result,
            "Date" => &mut self.date,
            "UTCDate" => &mut self.utc_date,
            "UTCTime" => &mut self.utc_time,
            "TimeControl" => &mut self.time_control,
            "Variant" => &mut self.variant,
            "FEN" => &mut self.fen,
            _ => return,
        } = value;
    }

    pub fn players(&self) -> ByColor<String> {
        self.names.as_ref().map(|name| name.to_string())
    }

    /// Over-the-board databases write 0 for an unrated player.
    pub fn ratings(&self) -> Option<ByColor<Rating>> {
        let known = |text: &str| text.parse().ok().map(Rating).filter(|&r| r.0 > 0 && r <= Rating::MAX);
        Some(ByColor { white: known(&self.ratings.white)?, black: known(&self.ratings.black)? })
    }

    pub fn result(&self) -> Option<KnownOutcome> {
        parse_result(&self.result)?.known()
    }

    pub fn has_bot(&self) -> bool {
        self.titles.iter().any(|title| title.eq_ignore_ascii_case("BOT"))
    }

    pub fn is_standard_chess(&self) -> bool {
        let names = ["", "standard", "chess", "normal", "from position"];
        names.iter().any(|name| self.variant.eq_ignore_ascii_case(name))
    }

    pub fn starts_normally(&self) -> bool {
        self.fen.is_empty() || self.fen.starts_with(START_POSITION)
    }

    /// Lichess leaves the word out of swiss games, which are rated, and of named arenas.
    pub fn is_rated(&self) -> bool {
        let event = self.event.to_lowercase();
        event.starts_with("rated ") || event.contains(" swiss http") || !self.rating_change.is_empty()
    }

    /// By the time a game of 40 moves may take, with the limits of the game's own site.
    pub fn speed(&self) -> Option<Speed> {
        let on_chess_com = self.site.to_lowercase().contains("chess.com");
        // The first period decides: `40/7200:3600` is 40 moves in two hours, then more.
        let period = self.time_control.split(':').next()?;
        let (moves, allowance) = period.split_once('/').unwrap_or(("", period));
        if period == "-" || moves == "1" {
            return Some(Speed::Correspondence);
        }
        let (base, increment) = allowance.split_once('+').unwrap_or((allowance, "0"));
        let seconds = |text: &str| text.parse::<f64>().ok().filter(|s| s.is_finite() && *s >= 0.0);
        Some(match (seconds(base)? + 40.0 * seconds(increment)?, on_chess_com) {
            (..30.0, false) => Speed::Ultrabullet,
            (..180.0, _) => Speed::Bullet,
            (..480.0, false) | (..600.0, true) => Speed::Blitz,
            (..1500.0, false) | (_, true) => Speed::Rapid,
            (..21600.0, false) => Speed::Classical,
            _ => Speed::Correspondence,
        })
    }

    /// The speed as the `maia2` package finds it: a capitalised word in `Event`.
    pub fn speed_named_in_event(&self) -> Option<Speed> {
        let words = [
            ("Blitz", Speed::Blitz),
            ("Rapid", Speed::Rapid),
            ("UltraBullet", Speed::Ultrabullet),
            ("Bullet", Speed::Bullet),
            ("Classical", Speed::Classical),
            ("Correspondence", Speed::Correspondence),
        ];
        words.into_iter().find(|(word, _)| self.event.contains(word)).map(|(_, speed)| speed)
    }

    pub fn played_at(&self) -> PlayedAt {
        PlayedAt {
            date: parse_date(&self.utc_date).or_else(|| parse_date(&self.date)).unwrap_or(0),
            time: parse_time(&self.utc_time).unwrap_or(0),
        }
    }
}

/// Year first with any separator, or `DD.MM.YYYY`. `01/02/2024` could be either month, so it is
/// left unknown.
fn parse_date(text: &str) -> Option<u32> {
    let mut parts = text.split(['.', '-', '/']);
    let [year, month, day] = match [parts.next()?, parts.next().unwrap_or("??"), parts.next().unwrap_or("??")] {
        date @ [year, ..] if year.len() == 4 => date,
        [day, month, year] if year.len() == 4 && text.contains('.') => [year, month, day],
        _ => return None,
    };
    let known = |part: &str, most| if part.starts_with('?') { Some(0) } else { up_to(part, most) };
    Some(up_to(year, 9999)? * 10_000 + known(month, 12)? * 100 + known(day, 31)?)
}

fn parse_time(text: &str) -> Option<u32> {
    let mut parts = text.split(':');
    let [hour, minute, second] = [parts.next()?, parts.next()?, parts.next().unwrap_or("0")];
    Some(up_to(hour, 24)? * 10_000 + up_to(minute, 59)? * 100 + up_to(second, 60)?)
}

fn up_to(digits: &str, most: u32) -> Option<u32> {
    digits.parse().ok().filter(|&number| number <= most)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn speed_follows_the_limits_of_each_site() {
        let cases = [
            ("lichess.org", "15+0", Some(Speed::Ultrabullet)),
            ("lichess.org", "120+1", Some(Speed::Bullet)),
            ("lichess.org", "180+0", Some(Speed::Blitz)),
            ("lichess.org", "300+5", Some(Speed::Rapid)),
            ("Chess.com", "300+5", Some(Speed::Blitz)),
            ("Chess.com", "1800", Some(Speed::Rapid)),
            ("Chess.com", "1/259200", Some(Speed::Correspondence)),
            ("lichess.org", "-", Some(Speed::Correspondence)),
            ("Leeds", "40/7200:3600", Some(Speed::Classical)),
            ("Leeds", "?", None),
            ("Leeds", "", None),
        ];
        for (site, control, speed) in cases {
            let tags = Tags { site: site.into(), time_control: control.into(), ..Tags::default() };
            assert_eq!(tags.speed(), speed, "{site} {control}");
        }
    }

    #[test]
    fn dates_are_read_unless_ambiguous() {
        for spelling in ["2024.02.01", "2024-02-01", "2024/2/1", "01.02.2024"] {
            assert_eq!(parse_date(spelling), Some(20240201), "{spelling}");
        }
        assert_eq!(parse_date("1992.??.??"), Some(19920000));
        for unknown in ["01/02/2024", "????.??.??", "2024.13.01", ""] {
            assert_eq!(parse_date(unknown), None, "{unknown}");
        }
    }

    #[test]
    fn quotes_inside_a_value_survive_escaped_or_not() {
        let text = "[White \"A \\\"B\\\" C\"] [Black \"D \"E\" F\"]\n1. e4";
        let (tags, movetext) = Tags::parse(text).ok().unwrap();
        assert_eq!(tags.players().white, "A \"B\" C");
        assert_eq!(tags.players().black, "D \"E\" F");
        assert_eq!(movetext, "1. e4");
    }
}
