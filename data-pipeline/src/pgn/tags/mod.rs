//! A game's tags.

mod dating;
mod origin;
mod side;

use std::borrow::Cow;
use std::ops::Deref;

use shakmaty::{ByColor, Color, KnownOutcome};

pub(super) use self::dating::Dating;
use self::side::{OTHER_SCALES, Side};
use super::Fault;
use super::ending::scores_at;
use super::lexer::Lexer;
use super::limits::{MAX_NAME_CHARACTERS, MAX_TAG_BYTES};
use super::notation::{looks_like_move, parse_result};
use super::tag_pair::name_and_value;
use super::token::{Kind, offset_in};
use crate::SkipCause;
use crate::names::is_garbled;

/// A missing one is empty.
#[derive(Default)]
pub struct Tag<'a> {
    value: Cow<'a, str>,
    /// As the file has it.
    pub text: Option<&'a str>,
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
    pub sides: ByColor<Side<'a>>,
    site: Tag<'a>,
    link: Tag<'a>,
    rating_change: Tag<'a>,
    result: Tag<'a>,
    date: Tag<'a>,
    time: Tag<'a>,
    utc_date: Tag<'a>,
    utc_time: Tag<'a>,
    start_time: Tag<'a>,
    end_time: Tag<'a>,
    sensor_board: Tag<'a>,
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
        let mut lower_case = [0; 20];
        let Some(key) = lower_case.get_mut(..name.len()) else { return Ok(()) };
        key.copy_from_slice(name.as_bytes());
        key.make_ascii_lowercase();
        let tag = match &*key {
            b"event" => &mut self.event,
            b"site" => &mut self.site,
            b"white" | b"black" if value.chars().count() > MAX_NAME_CHARACTERS + 2 => return Err(SkipCause::TooLong),
            b"white" => &mut self.sides.white.name,
            b"black" => &mut self.sides.black.name,
            b"whiteelo" => &mut self.sides.white.elo,
            b"blackelo" => &mut self.sides.black.elo,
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
                self.set_lesser(key, value, text);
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

    /// A second value of one of these costs no game.
    fn set_lesser(&mut self, key: &[u8], value: &'a str, text: &'a str) {
        let (side, key) = match key.split_at_checked("white".len()) {
            Some((b"white", rest)) => (Some(Color::White), rest),
            Some((b"black", rest)) => (Some(Color::Black), rest),
            _ => (None, key),
        };
        let is = |mark: &str| unquoted(value).eq_ignore_ascii_case(mark);
        let tag = match (side, key) {
            (None, b"link") => &mut self.link,
            (None, b"starttime") => &mut self.start_time,
            (None, b"endtime") => &mut self.end_time,
            (None, b"epgn") => &mut self.sensor_board,
            (Some(side), b"fideid") => &mut self.sides[side].fide_id,
            (Some(side), scale) if OTHER_SCALES.contains(&scale) => {
                return self.sides[side].offer_rating(&unquoted(value));
            }
            (Some(_), b"title" | b"type" | b"iscomp") if is("BOT") || is("program") || is("computer") || is("Yes") => {
                return self.bot = Some(text);
            }
            _ => return,
        };
        *tag = Tag { value: unquoted(value), text: Some(text) };
    }

    /// The tag that shows why the game is skipped, if there is one.
    pub(super) fn evidence(&self, cause: SkipCause) -> Option<&'a str> {
        match cause {
            SkipCause::Variant => self.variant_tag(),
            SkipCause::SetUpPosition => self.fen.text,
            SkipCause::Bot => self.bot_tag(),
            SkipCause::NotRated => self.event.text,
            SkipCause::Speed | SkipCause::NoTimeControl => self.time_control.text,
            SkipCause::NoResult => self.result.text,
            SkipCause::NoRating => self.sides.iter().find(|side| side.elo().is_none())?.elo.text,
            _ => None,
        }
    }

    pub fn players(&self) -> ByColor<String> {
        self.sides.as_ref().map(|side| side.name().into())
    }

    /// One id for both players is neither's.
    pub fn fide_ids(&self) -> ByColor<Option<u32>> {
        let ids = self.sides.as_ref().map(Side::fide_id);
        if ids.white == ids.black { ByColor::default() } else { ids }
    }

    /// The tag of a name with letters that could not be decoded.
    pub fn garbled_name(&self) -> Option<&'a str> {
        self.sides.iter().find(|side| is_garbled(&side.name))?.name.text
    }

    pub fn result(&self) -> Option<KnownOutcome> {
        parse_result(&self.result).or_else(|| Some(scores_at(&self.result)?.0))?.known()
    }

    pub fn ply_count(&self) -> Option<usize> {
        self.ply_count.parse().ok()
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
