//! A game's moves and clocks.
//!
//! Every token of the main line must be understood. Readers that drop what they do not know can
//! turn `1. e4 e5 2. Sf3 Sc6 3. d4` into another legal game, and nobody would be told.

use shakmaty::{Chess, Color, KnownOutcome, Move, Outcome, Position};

use super::Fault;
use super::clock::{Time, time_in};
use super::lexer::Lexer;
use super::limits::{MAX_COMMENT_BYTES, MAX_PLIES, MAX_VARIATION_DEPTH};
use super::notation::{Word, ends_in_result, looks_like_move, parse_result};
use super::times::Times;
use super::token::{Gap, Kind, offset_in};
use crate::SkipCause;

#[derive(Default)]
pub struct MainLine {
    pub moves: Vec<Move>,
    pub times: Times,
    pub result: Option<KnownOutcome>,
    /// Whether a result or `*` follows the moves.
    pub is_terminated: bool,
    pub position: Chess,
    /// Whether a number has come since the last move.
    is_numbered: bool,
}

impl MainLine {
    pub(super) fn parse(text: &str) -> Result<Self, Fault<'_>> {
        let mut line = Self { moves: Vec::with_capacity(128), ..Self::default() };
        let (mut depth, mut variation) = (0, text);
        for token in Lexer::within_line(text) {
            let from_here = || &text[offset_in(text, token.text)..];
            let step = match token.kind {
                Kind::Word if depth > 0 => Ok(()),
                Kind::Word if let Some(outcome) = parse_result(token.text) => {
                    line.end(outcome);
                    require_no_more_moves(&from_here()[token.text.len()..])?;
                    break;
                }
                Kind::Word => line.read_word(token.text),
                Kind::Comment if token.text.len() > MAX_COMMENT_BYTES => Err(SkipCause::TooLong),
                Kind::Comment if depth > 0 => Ok(()),
                Kind::Comment => line.read_comment(token.text),
                Kind::OpenVariation if depth == MAX_VARIATION_DEPTH => Err(SkipCause::TooLong),
                Kind::OpenVariation => {
                    variation = if depth == 0 { from_here() } else { variation };
                    depth += 1;
                    Ok(())
                }
                Kind::CloseVariation if depth > 0 => {
                    depth -= 1;
                    Ok(())
                }
                Kind::CloseVariation => Err(SkipCause::UnknownToken),
                Kind::UnclosedComment => Err(SkipCause::UnclosedComment),
                Kind::Tag | Kind::BrokenTag => Err(SkipCause::BadTag),
            };
            step.map_err(|cause| unless_cut(Fault { cause, at: token.text }, from_here()))?;
        }
        if depth > 0 {
            return Err(unless_cut(Fault { cause: SkipCause::UnclosedVariation, at: variation }, variation));
        }
        Ok(line)
    }

    #[inline]
    fn read_word(&mut self, word: &str) -> Result<(), SkipCause> {
        match Word::parse(word).ok_or(SkipCause::UnknownToken)? {
            Word::Move(written) => self.play(written.to_move(&self.position).ok_or(SkipCause::IllegalMove)?)?,
            // A number that is out of step shows that moves were lost, as does `8. 8...`.
            Word::Number { number, for_black } => {
                let lacks_whites_move = for_black && self.is_numbered && self.position.turn() == Color::White;
                if number != self.position.fullmoves().get() || lacks_whites_move {
                    return Err(SkipCause::MoveNumber);
                }
                self.is_numbered = true;
            }
            Word::NullMove => return Err(SkipCause::NullMove),
            Word::Mark => {}
        }
        Ok(())
    }

    /// `played` must be legal.
    #[inline]
    pub fn play(&mut self, played: Move) -> Result<(), SkipCause> {
        if self.moves.len() == MAX_PLIES {
            return Err(SkipCause::TooLong);
        }
        self.position.play_unchecked(played);
        self.moves.push(played);
        self.is_numbered = false;
        Ok(())
    }

    pub fn end(&mut self, outcome: Outcome) {
        (self.result, self.is_terminated) = (outcome.known(), true);
    }

    pub fn is_last_move_timed(&self) -> bool {
        self.moves.len().checked_sub(1).is_some_and(|ply| self.times.has(ply))
    }

    #[inline]
    pub fn read_comment(&mut self, comment: &str) -> Result<(), SkipCause> {
        // A comment may hold a `{`. But after moves, that one more likely began a comment of its own.
        if comment.starts_with('{')
            && let Some(inner) = memchr::memrchr(b'{', &comment.as_bytes()[1..])
            && comment[1..=inner].split([' ', '\n', '.', '(', ')', '{', '$']).any(looks_like_move)
        {
            return Err(SkipCause::UnclosedComment);
        }
        // After a number, a comment is about the move to come.
        if !self.moves.is_empty()
            && !self.is_numbered
            && let Some(time) = time_in(comment)
        {
            self.times.set(self.moves.len() - 1, time?);
        }
        Ok(())
    }
}

/// The first time in the comments of a game's opening moves.
pub fn first_time(movetext: &str) -> Option<Time> {
    let comments = Lexer::within_line(movetext).take(40).filter(|token| token.kind == Kind::Comment);
    comments.filter_map(|comment| time_in(comment.text)?.ok()).next()
}

/// Prose may follow a result, and may speak of moves. But moves alone, or moves that lead to another
/// result, show that the first was not the game's end. A blank line settles that it was.
pub(super) fn require_no_more_moves(rest: &str) -> Result<(), Fault<'_>> {
    let (mut depth, mut first_move, mut is_prose) = (0_usize, None, false);
    for token in Lexer::within_line(rest).take_while(|token| token.gap != Gap::BlankLine) {
        match token.kind {
            Kind::OpenVariation => depth += 1,
            Kind::CloseVariation => depth = depth.saturating_sub(1),
            Kind::Word if depth > 0 => {}
            Kind::Word if looks_like_move(token.text) => first_move = first_move.or(Some(token.text)),
            Kind::Word if parse_result(token.text).is_some() => is_prose &= first_move.is_none(),
            Kind::Word => is_prose |= Word::parse(token.text).is_none(),
            _ => {}
        }
    }
    first_move.filter(|_| !is_prose).map_or(Ok(()), |at| Err(Fault { cause: SkipCause::AfterResult, at }))
}

/// A game that stops in the middle of a word, comment or variation has no other fault than that.
/// `rest` runs from the fault to the game's end.
fn unless_cut<'a>(fault: Fault<'a>, rest: &'a str) -> Fault<'a> {
    let is_cut = match fault.cause {
        SkipCause::UnclosedComment | SkipCause::UnclosedVariation => !ends_in_result(rest),
        SkipCause::UnknownToken | SkipCause::IllegalMove | SkipCause::MoveNumber => true,
        _ => false,
    };
    let reaches_end = fault.at.len() >= rest.trim_end().len();
    if is_cut && reaches_end { Fault { cause: SkipCause::CutShort, ..fault } } else { fault }
}
