//! A game's moves and clocks.
//!
//! Every token of the main line must be understood. Readers that drop what they do not know can
//! turn `1. e4 e5 2. Sf3 Sc6 3. d4` into another legal game, and nobody would be told.

use shakmaty::san::San;
use shakmaty::{Chess, KnownOutcome, Move, Outcome, Position};

use super::Fault;
use super::tags::is_blank;
use crate::{Clock, SkipCause};

#[derive(Default)]
pub struct MainLine {
    pub moves: Vec<Move>,
    /// As long as `moves`, or empty.
    pub clocks: Vec<Option<Clock>>,
    pub result: Option<KnownOutcome>,
}

pub(super) fn main_line(mut text: &str) -> Result<MainLine, Fault<'_>> {
    let mut line = MainLine { moves: Vec::with_capacity(96), ..MainLine::default() };
    let mut position = Chess::default();
    let mut variation_depth = 0_usize;
    let mut variation_start = text;
    let ended = loop {
        text = text.trim_start_matches(is_blank);
        let here = |cause| Fault { cause, at: text };
        let length = match text.as_bytes().first() {
            None => break false,
            Some(b'{')
                if variation_depth == 0
                    && let Some(clock) = lichess_clock(text) =>
            {
                line.set_clock(Some(clock)).map_err(here)?;
                LICHESS_CLOCK.len()
            }
            Some(b'{') => {
                let end = text.find('}').ok_or(here(SkipCause::UnclosedComment))?;
                if variation_depth == 0 {
                    line.note_clock(&text[1..end]).map_err(here)?;
                }
                end + 1
            }
            Some(b';' | b'%') => text.find('\n').unwrap_or(text.len()),
            Some(b'(') => {
                if variation_depth == 0 {
                    variation_start = text;
                }
                variation_depth += 1;
                1
            }
            Some(b')') => {
                variation_depth = variation_depth.checked_sub(1).ok_or(here(SkipCause::UnknownToken))?;
                1
            }
            Some(_) if variation_depth > 0 => first_token(text).len(),
            Some(_) => {
                let token = first_token(text);
                if let Some(outcome) = parse_result(token) {
                    line.result = outcome.known();
                    break true;
                }
                let played = parse_move(token, &position).map_err(|cause| Fault { cause, at: token })?;
                if let Some(played) = played {
                    position.play_unchecked(played);
                    line.moves.push(played);
                }
                token.len()
            }
        };
        text = &text[length..];
    };
    if variation_depth > 0 {
        return Err(Fault { cause: SkipCause::UnclosedVariation, at: variation_start });
    }
    if line.moves.is_empty() || !ended {
        let cause = if line.moves.is_empty() { SkipCause::NoMoves } else { SkipCause::CutShort };
        return Err(Fault { cause, at: text });
    }
    if !line.clocks.is_empty() {
        line.clocks.resize(line.moves.len(), None);
    }
    Ok(line)
}

impl MainLine {
    /// Gives the latest move the clock in `comment`, if there is one.
    fn note_clock(&mut self, comment: &str) -> Result<(), SkipCause> {
        let mut commands = comment.split('%').skip(1);
        let Some(argument) = commands.find_map(|command| command.strip_prefix("clk")) else {
            return Ok(());
        };
        self.set_clock(argument.split_once(']').and_then(|(time, _)| parse_clock(time.trim())))
    }

    /// `None` is a clock that could not be read.
    fn set_clock(&mut self, clock: Option<Clock>) -> Result<(), SkipCause> {
        self.clocks.resize(self.moves.len(), None);
        if let Some(latest) = self.clocks.last_mut() {
            *latest = Some(clock.ok_or(SkipCause::BadClock)?);
        }
        Ok(())
    }
}

/// Never empty. A dot ends a move number, and `$` begins a glyph, so `1.e4$1` is three tokens.
fn first_token(text: &str) -> &str {
    let is_move_number = text.as_bytes()[0].is_ascii_digit();
    let ends_token = |character: char| {
        is_blank(character)
            || matches!(character, '{' | '(' | ')' | ';' | '$' | '[' | '*')
            || (is_move_number && character == '.')
    };
    let end = text.char_indices().skip(1).find(|&(_, character)| ends_token(character));
    &text[..end.map_or(text.len(), |(at, _)| at)]
}

pub fn parse_result(token: &str) -> Option<Outcome> {
    match token {
        "½-½" | "½–½" | "1/2" => "1/2-1/2",
        "1–0" => "1-0",
        "0–1" => "0-1",
        _ => token,
    }
    .parse()
    .ok()
}

/// `None` for a token that is known to be no move: a move number, or an annotator's mark.
fn parse_move(token: &str, position: &Chess) -> Result<Option<Move>, SkipCause> {
    let bare = token.trim_start_matches(['.', '…']).trim_end_matches(['+', '#', '!', '?']);
    if bare.trim_start_matches('$').bytes().all(|byte| byte.is_ascii_digit()) {
        // A number that is out of step shows that moves were lost, as behind a stray `{`.
        let in_step = bare.is_empty() || bare.starts_with('$') || bare.parse() == Ok(position.fullmoves());
        return if in_step { Ok(None) } else { Err(SkipCause::MoveNumber) };
    }
    let san = match bare {
        "--" | "Z0" => return Err(SkipCause::NullMove),
        "e.p." | "N" | "=" | "+-" | "-" | "+=" | "+/-" | "-/" | "+/=" | "=/" | "±" | "∓" | "∞" | "⩲" | "⩱" => {
            return Ok(None);
        }
        "0-0" | "o-o" => parse_san("O-O"),
        "0-0-0" | "o-o-o" => parse_san("O-O-O"),
        _ => parse_san(bare).or_else(|| parse_san(&with_equals_sign(bare)?)),
    };
    san.ok_or(SkipCause::UnknownToken)?.to_move(position).map(Some).map_err(|_| SkipCause::IllegalMove)
}

/// The whole of `text` as a move: shakmaty alone would accept a move with anything after it.
fn parse_san(text: &str) -> Option<San> {
    let (san, length) = San::from_ascii_prefix(text.as_bytes()).ok()?;
    (length == text.len()).then_some(san)
}

/// `a8Q` as `a8=Q`.
fn with_equals_sign(promotion: &str) -> Option<String> {
    let square = promotion.strip_suffix(['Q', 'R', 'B', 'N'])?;
    Some(format!("{square}={}", &promotion[square.len()..]))
}

/// Each 0 stands for any digit.
const LICHESS_CLOCK: &[u8; 18] = b"{ [%clk 0:00:00] }";

/// A short cut for the comment that makes up most of a Lichess archive, if `text` begins with it.
fn lichess_clock(text: &str) -> Option<Clock> {
    let comment: &[u8; LICHESS_CLOCK.len()] = text.as_bytes().first_chunk()?;
    let fits =
        |(found, &expected): (&u8, &u8)| if expected == b'0' { found.is_ascii_digit() } else { *found == expected };
    let milliseconds = |(place, seconds): (usize, u32)| u32::from(comment[place] - b'0') * seconds * 1000;
    let places = [(8, 3600), (10, 600), (11, 60), (13, 10), (14, 1)];
    comment.iter().zip(LICHESS_CLOCK).all(fits).then(|| Clock(places.map(milliseconds).iter().sum()))
}

/// `H:MM:SS` or `M:SS`, with optional decimals. A flag that has fallen may be written negative.
fn parse_clock(text: &str) -> Option<Clock> {
    let unsigned = text.trim_start_matches('-');
    let (whole, decimals) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
    let (larger, seconds) = whole.rsplit_once(':')?;
    let (hours, minutes) = larger.split_once(':').unwrap_or(("0", larger));
    let number = |digits: &str| digits.parse::<u32>().ok().map(u64::from);
    let seconds = (number(hours)? * 60 + number(minutes)?) * 60 + number(seconds)?;
    let digit = |(digit, unit): (char, u64)| digit.to_digit(10).map(|digit| u64::from(digit) * unit);
    let milliseconds: u64 = decimals.chars().zip([100, 10, 1]).map(digit).sum::<Option<u64>>()?;
    let left = if text.starts_with('-') { 0 } else { seconds * 1000 + milliseconds };
    Some(Clock(left.try_into().unwrap_or(u32::MAX)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clocks_are_read_in_each_spelling() {
        let cases = [
            ("0:02:59", Some(179_000)),
            ("0:00:30.1", Some(30_100)),
            ("2:49", Some(169_000)),
            ("1:30:00.25", Some(5_400_250)),
            ("-0:00:01", Some(0)),
            ("179", None),
            ("0:xx:00", None),
            ("0:00:30.x", None),
        ];
        for (text, milliseconds) in cases {
            assert_eq!(parse_clock(text), milliseconds.map(Clock), "{text}");
        }
    }

    #[test]
    fn the_short_cut_for_lichess_clocks_agrees_with_the_general_way() {
        for digits in (0..100_000).step_by(7) {
            let time = format!("{}:{:02}:{:02}", digits / 10_000, digits / 100 % 100, digits % 100);
            assert_eq!(lichess_clock(&format!("{{ [%clk {time}] }} e5")), Some(parse_clock(&time).unwrap()));
        }
        for other in ["{ [%clk 0:02:59.9] }", "{ [%emt 0:02:59] }", "{ [%clk 0:x2:59] }", "{ [%clk 0:02:59] ok }", "{"]
        {
            assert_eq!(lichess_clock(other), None, "{other}");
        }
    }

    #[test]
    fn a_move_with_anything_stuck_to_it_is_refused() {
        for movetext in ["1. e4Nf6 *", "1. Nf3x *", "1. e4 } e5 *", "1. Sf3 *"] {
            let fault = main_line(movetext).err().expect(movetext);
            assert_eq!(fault.cause, SkipCause::UnknownToken, "{movetext}");
        }
    }
}
