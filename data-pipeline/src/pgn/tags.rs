//! A game's tags, and what they mean on each site.

use std::borrow::Cow;
use std::ops::Deref;

use playlike_encoding::Rating;
use shakmaty::{ByColor, KnownOutcome};

use super::Fault;
use super::date::{Date, parse_date, parse_time};
use super::lexer::{Kind, Lexer, offset_in};
use super::limits::{MAX_NAME_CHARACTERS, MAX_TAG_BYTES};
use super::notation::{looks_like_move, parse_result};
use super::rating::parse_rating;
use super::tag_pair::name_and_value;
use super::time_control::parse_speed;
use crate::{PlayedAt, Site, SkipCause, Speed};

const START_POSITION: [&str; 3] = ["rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR", "w", "KQkq"];

/// A missing one is empty.
#[derive(Default)]
pub struct Tag<'a> {
    value: Cow<'a, str>,
    /// As the file has it.
    text: Option<&'a str>,
}

impl Deref for Tag<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.value
    }
}

/// The tags that playlike uses.
#[derive(Default)]
pub struct Tags<'a> {
    pub event: Tag<'a>,
    pub time_control: Tag<'a>,
    site: Tag<'a>,
    names: ByColor<Tag<'a>>,
    ratings: ByColor<Tag<'a>>,
    rating_change: Tag<'a>,
    result: Tag<'a>,
    date: Tag<'a>,
    time: Tag<'a>,
    utc_date: Tag<'a>,
    utc_time: Tag<'a>,
    variant: Tag<'a>,
    fen: Tag<'a>,
    ply_count: Tag<'a>,
    /// Whichever tag says that a player is a program.
    bot: Option<&'a str>,
}

impl<'a> Tags<'a> {
    /// The tags at the start of `text`, and the movetext after them.
    pub(super) fn parse(text: &'a str) -> Result<(Self, &'a str), Fault<'a>> {
        let mut tags = Self::default();
        for token in Lexer::new(text).without_comments() {
            let rest = &text[offset_in(text, token.text)..];
            let cause = match token.kind {
                Kind::Tag if let Err(cause) = tags.set(token.text) => cause,
                Kind::Tag => continue,
                Kind::BrokenTag if token.text.len() >= MAX_TAG_BYTES => SkipCause::TooLong,
                _ if token.text.starts_with('[') && !token.text.starts_with("[%") && token.text != "[#]" => {
                    if rest.trim_end().contains(['\n', ']']) { SkipCause::BadTag } else { SkipCause::CutShort }
                }
                _ if has_tag_before_moves(rest) => SkipCause::BadTag,
                _ => return Ok((tags, rest)),
            };
            return Err(Fault { cause, at: token.text });
        }
        Ok((tags, &text[text.len()..]))
    }

    fn set(&mut self, text: &'a str) -> Result<(), SkipCause> {
        let (name, value) = name_and_value(text);
        // The standard minds letter case, but some programs write `WhiteELO`.
        let mut lower_case = [0; 16];
        let Some(key) = lower_case.get_mut(..name.len()) else { return Ok(()) };
        key.copy_from_slice(name.as_bytes());
        key.make_ascii_lowercase();
        let tag = match &*key {
            b"event" => &mut self.event,
            b"site" => &mut self.site,
            b"white" | b"black" if value.chars().count() > MAX_NAME_CHARACTERS + 2 => return Err(SkipCause::TooLong),
            b"white" => &mut self.names.white,
            b"black" => &mut self.names.black,
            b"whiteelo" => &mut self.ratings.white,
            b"blackelo" => &mut self.ratings.black,
            b"whiteratingdiff" => &mut self.rating_change,
            b"result" => &mut self.result,
            b"date" => &mut self.date,
            b"time" => &mut self.time,
            b"utcdate" => &mut self.utc_date,
            b"utctime" => &mut self.utc_time,
            b"timecontrol" => &mut self.time_control,
            b"variant" => &mut self.variant,
            b"fen" => &mut self.fen,
            b"plycount" => &mut self.ply_count,
            key => {
                let of_side = key.strip_prefix(b"white").or(key.strip_prefix(b"black"));
                let bots = [(&b"title"[..], "BOT"), (b"type", "program"), (b"iscomp", "Yes")];
                if bots.iter().any(|&(key, mark)| of_side == Some(key) && unquoted(value).eq_ignore_ascii_case(mark)) {
                    self.bot = Some(text);
                }
                return Ok(());
            }
        };
        let value = unquoted(value);
        if !is_unknown(&tag.value) && tag.value != value {
            return if is_unknown(&value) { Ok(()) } else { Err(SkipCause::BadTag) };
        }
        *tag = Tag { value, text: Some(text) };
        Ok(())
    }

    /// The tag that shows why the game is skipped, if there is one.
    pub(super) fn evidence(&self, cause: SkipCause) -> Option<&'a str> {
        match cause {
            SkipCause::Variant => self.variant.text,
            SkipCause::SetUpPosition => self.fen.text,
            SkipCause::Bot => self.bot,
            SkipCause::NotRated => self.event.text,
            SkipCause::Speed | SkipCause::NoTimeControl => self.time_control.text,
            SkipCause::NoResult => self.result.text,
            SkipCause::NoRating => self.ratings.iter().find(|tag| parse_rating(tag).is_none())?.text,
            _ => None,
        }
    }

    pub fn players(&self) -> ByColor<String> {
        self.names.as_ref().map(|name| name.to_string())
    }

    /// The tag of a name with letters that were not UTF-8.
    pub fn garbled_name(&self) -> Option<&'a str> {
        self.names.iter().find(|name| name.contains(char::REPLACEMENT_CHARACTER))?.text
    }

    pub fn ratings(&self) -> ByColor<Option<Rating>> {
        self.ratings.as_ref().map(|tag| parse_rating(tag))
    }

    pub fn result(&self) -> Option<KnownOutcome> {
        parse_result(&self.result)?.known()
    }

    pub fn ply_count(&self) -> Option<usize> {
        self.ply_count.parse().ok()
    }

    pub fn has_bot(&self) -> bool {
        self.bot.is_some()
    }

    pub fn is_standard_chess(&self) -> bool {
        let names = ["standard", "chess", "normal", "orthodox", "classical", "from position"];
        is_unknown(&self.variant) || names.iter().any(|name| self.variant.eq_ignore_ascii_case(name))
    }

    pub fn starts_normally(&self) -> bool {
        self.fen.is_empty() || self.fen.split_whitespace().take(3).eq(START_POSITION)
    }

    /// Lichess leaves the word out of swiss games, which are rated, and of named arenas.
    pub fn is_rated(&self) -> bool {
        let event = self.event.to_lowercase();
        event.starts_with("rated ") || event.contains(" swiss http") || !self.rating_change.is_empty()
    }

    pub fn site(&self) -> Site {
        match self.site.to_ascii_lowercase() {
            // Broadcasts, studies and TWIC's `chess.com INT` have FIDE's ratings.
            site if site.contains("/broadcast/") || site.contains("/study/") || site.ends_with(" int") => Site::Other,
            site if site.contains("lichess") => Site::Lichess,
            site if site.contains("chess.com") => Site::ChessCom,
            _ => Site::Other,
        }
    }

    pub fn speed(&self) -> Option<Speed> {
        parse_speed(&self.time_control, self.site())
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

    /// Also gives the date's tag, if it could not be read in full.
    pub fn played_at(&self) -> (PlayedAt, Option<&'a str>) {
        let (tag, Date { digits, is_clear }) = match parse_date(&self.utc_date) {
            utc if utc.digits > 0 && utc.is_clear || self.date.is_empty() => (&self.utc_date, utc),
            _ => (&self.date, parse_date(&self.date)),
        };
        let time = parse_time(&self.utc_time).or_else(|| parse_time(&self.time));
        (PlayedAt { date: digits, time: time.unwrap_or(0) }, tag.text.filter(|_| !is_clear))
    }
}

fn has_tag_before_moves(text: &str) -> bool {
    Lexer::within_line(text).take_while(|token| !looks_like_move(token.text)).any(|token| token.kind == Kind::Tag)
}

fn is_unknown(value: &str) -> bool {
    matches!(value, "" | "?")
}

fn unquoted(value: &str) -> Cow<'_, str> {
    let is_quote = |character| matches!(character, '"' | '\'' | '“' | '”' | '„' | '‘' | '’');
    let value = value.strip_prefix(is_quote).and_then(|rest| rest.strip_suffix(is_quote)).unwrap_or(value).trim();
    match value.bytes().any(|byte| matches!(byte, b'\\' | b'\n')) {
        true => Vec::from_iter(value.split("\\\\").map(|part| part.replace("\\\"", "\"")))
            .join("\\")
            .replace('\n', " ")
            .into(),
        false => value.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn white(text: &str) -> Result<String, SkipCause> {
        Tags::parse(&format!("{text}\n1. e4")).map(|(tags, _)| tags.players().white).map_err(|fault| fault.cause)
    }

    #[test]
    fn a_value_survives_however_it_is_quoted() {
        let cases = [
            (r#"[White "A \"B\"] C"] [Black "?"]"#, r#"A "B"] C"#),
            (r#"[White "D "E" F"]"#, r#"D "E" F"#),
            (r#"[White "G\\"] [Black "?"]"#, r"G\"),
            (r#"[White "C:\"]"#, r"C:\"),
            ("[\nWhite\n\"H {;} I\"\n]", "H {;} I"),
            ("[White \"Wrapped\nname\"]", "Wrapped name"),
            ("[WHITE “J”]", "J"),
            ("[Event Club]\n[Round]\n[White K L]", "K L"),
            ("[960.Über \"1\"] [White \"Bob [aka \"]", "Bob [aka"),
        ];
        for (text, name) in cases {
            assert_eq!(white(text).as_deref(), Ok(name), "{text}");
        }
    }

    #[test]
    fn broken_or_conflicting_tags_are_faults() {
        for text in [
            "[White \"A\n[Black \"B\"]",
            "[WhiteElo \"1500\"] [WhiteElo \"1600\"]",
            "[White\n[Black \"B\"]",
            "[Event \"?\"]\n[White Elo \"1500\"]",
            "[Event \"?\"]<br>\n[White \"A\"]",
        ] {
            assert_eq!(white(text), Err(SkipCause::BadTag), "{text}");
        }
    }
}
