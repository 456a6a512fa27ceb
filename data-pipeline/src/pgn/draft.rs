//! A second look at moves that the standard's rules refuse: which words are the main line's moves, if
//! brackets, numbers and the result are taken leniently. Whether those words are legal is not asked here.
//!
//! Move numbers are what shows that no move was lost or gained. So a slip that could hide either is
//! forgiven only once a later number is exactly right.

use std::collections::BTreeSet;

use shakmaty::Outcome;

use super::ending::{closing_remark, scores_at, split_glued, stated_in};
use super::lexer::Lexer;
use super::movetext::require_no_more_moves;
use super::notation::{Word, parse_result};
use super::token::{Gap, Kind, Token, offset_in};
use crate::Repair;

#[derive(Default)]
pub struct Draft<'a> {
    pub plies: Vec<Ply<'a>>,
    /// `None` if nothing shows that the moves are over.
    pub result: Option<Outcome>,
    pub repairs: BTreeSet<Repair>,
    /// Whether a number has come since the last move.
    pub is_numbered: bool,
    has_right_number: bool,
    /// Whether Black's moves are numbered as White's are, so that numbers cannot tell the side.
    has_lax_number: bool,
    awaits_right_number: bool,
}

pub struct Ply<'a> {
    pub word: &'a str,
    pub comments: Vec<&'a str>,
}

impl<'a> Draft<'a> {
    pub fn of(text: &'a str) -> Option<Self> {
        let (mut draft, mut tokens) = (Self::default(), Lexer::within_line(text));
        let (mut depth, mut last_aside, mut may_nest) = (0_usize, None, true);
        let mut last_word = "";
        while draft.result.is_none()
            && let Some(token) = tokens.next()
        {
            let from_here = &text[offset_in(text, token.text)..];
            match token.kind {
                Kind::Comment => {
                    let mut comment = token.text;
                    if may_nest && comment.starts_with('{') && comment[1..].contains('{') {
                        // Looked for in vain only once, as it takes a pass over the rest.
                        let nested = balanced_comment(from_here);
                        may_nest = nested.is_some();
                        if let Some(whole) = nested {
                            tokens = Lexer::within_line(&from_here[whole.len()..]);
                            comment = &whole[1..whole.len() - 1];
                            draft.repairs.insert(Repair::Brackets);
                        }
                    }
                    if depth == 0 {
                        last_aside = Some(comment);
                        let ply = draft.plies.last_mut().filter(|_| !draft.is_numbered);
                        ply.into_iter().for_each(|ply| ply.comments.push(comment));
                    }
                }
                Kind::OpenVariation => {
                    last_aside = if depth == 0 { Some(from_here) } else { last_aside };
                    depth += 1;
                }
                Kind::CloseVariation if depth > 0 => {
                    // It may be that of a number in the main line, as in `18)`, and the variation's own be lost.
                    draft.awaits_right_number |= last_word.parse::<u32>().is_ok();
                    depth -= 1;
                }
                Kind::Word if depth > 0 => last_word = token.text,
                Kind::CloseVariation => draft.pass_stray_bracket(),
                Kind::Word if token.text == "}" => draft.pass_stray_bracket(),
                Kind::Word => {
                    last_aside = None;
                    if let Some(rest) = draft.read_word(token, from_here)? {
                        tokens = Lexer::within_line(rest);
                    }
                }
                Kind::UnclosedComment | Kind::Tag | Kind::BrokenTag => return None,
            }
        }
        if draft.result.is_none()
            && let Some(outcome) = last_aside.and_then(stated_in)
        {
            draft.end(outcome, "")?;
        }
        let leans_on_numbers = [Repair::MoveNumbers, Repair::Brackets].iter().any(|each| draft.repairs.contains(each));
        let is_unproven = draft.awaits_right_number || leans_on_numbers && draft.has_lax_number;
        (depth == 0 && !is_unproven).then_some(draft)
    }

    /// `from_here` runs from the word to the game's end. Gives the text to go on with, if it took more than the word.
    fn read_word(&mut self, token: Token<'a>, from_here: &'a str) -> Option<Option<&'a str>> {
        let (word, rest) = from_here.split_at(token.text.len());
        if let Some(outcome) = parse_result(word) {
            self.result = Some(outcome);
            return require_no_more_moves(rest).ok().map(|()| None);
        }
        if let Some((outcome, rest)) = scores_at(from_here)
            && (outcome.is_known() || self.is_forfeit_before(rest))
        {
            return self.end(outcome, rest).map(|()| None);
        }
        match Word::parse(word) {
            Some(Word::Mark) => {}
            Some(Word::Number { number, .. }) => {
                let has_dots = |text: &str| text.contains("..") || text.contains('…');
                let next = Lexer::within_line(rest).next().filter(|next| next.gap == Gap::Spaces);
                let dots_follow = next.is_some_and(|next| next.text.starts_with(['.', '…']) && has_dots(next.text));
                self.read_number(number as usize, has_dots(word) || dots_follow)?;
                if let Some(rest) = rest.strip_prefix(')') {
                    self.repairs.insert(Repair::MoveNumbers);
                    return Some(Some(rest));
                }
            }
            None if let Some((outcome, rest)) = closing_remark(from_here) => self.end(outcome, rest)?,
            None if let Some((last_move, outcome)) = split_glued(word) => {
                self.push(last_move);
                self.end(outcome, rest)?;
            }
            _ => self.push(word),
        }
        Some(None)
    }

    /// `0-0` is also castling. It is a result where it ends the game's last line, and no number announces it.
    fn is_forfeit_before(&self, rest: &str) -> bool {
        !self.is_numbered && rest.contains('\n') && Lexer::within_line(rest).without_comments().next().is_none()
    }

    fn read_number(&mut self, number: usize, is_blacks: bool) -> Option<()> {
        let (right_number, is_blacks_turn) = (self.plies.len() / 2 + 1, self.plies.len() % 2 == 1);
        if is_blacks != is_blacks_turn {
            (is_blacks_turn && number == right_number).then(|| self.has_lax_number = true)?;
        } else if number == right_number {
            (self.has_right_number, self.awaits_right_number) = (true, false);
        } else {
            // Lost moves make a number too high, never too low. But one that stands for a move may be either.
            let is_harmless = (2..right_number).contains(&number) && self.has_right_number && !self.is_numbered;
            self.awaits_right_number |= !is_harmless;
            self.repairs.insert(Repair::MoveNumbers);
        }
        self.is_numbered = true;
        Some(())
    }

    /// Its partner may have been lost, and then what stood between them has been taken for moves.
    fn pass_stray_bracket(&mut self) {
        self.awaits_right_number = true;
        self.repairs.insert(Repair::Brackets);
    }

    fn push(&mut self, word: &'a str) {
        self.plies.push(Ply { word, comments: Vec::new() });
        self.is_numbered = false;
    }

    fn end(&mut self, outcome: Outcome, rest: &str) -> Option<()> {
        self.result = Some(outcome);
        self.repairs.insert(Repair::Result);
        require_no_more_moves(rest).ok()
    }
}

/// The comment that `text` begins with, if every `{` inside it has a `}` of its own.
fn balanced_comment(text: &str) -> Option<&str> {
    let mut depth = 0_usize;
    let closes = |&at: &usize| {
        depth = if text.as_bytes()[at] == b'{' { depth + 1 } else { depth - 1 };
        depth == 0
    };
    memchr::memchr2_iter(b'{', b'}', text.as_bytes()).find(closes).map(|end| &text[..=end])
}
