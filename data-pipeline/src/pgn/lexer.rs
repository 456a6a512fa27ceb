//! PGN text as tokens. Nothing is dropped but white space and `%` lines, and nothing fails: broken
//! syntax is a token too, which ends before the next game does. Lines must end in `\n` alone.

use memchr::{memchr2, memchr2_iter};

use super::limits::MAX_COMMENT_BYTES;
use super::notation::ends_in_result;
use super::tag_pair::{opening_quote, quoted_tag, typed_tag};
use super::token::{Gap, Kind, Token, count_leading, line_length};

/// Too short to hold a game, as most are, and so not searched for one.
const SHORT_COMMENT_BYTES: usize = 64;

#[derive(Clone)]
pub struct Lexer<'a> {
    rest: &'a str,
    at_start: bool,
    after_tag: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, at_start: true, after_tag: false }
    }

    /// For text that does not begin a line.
    pub fn within_line(text: &'a str) -> Self {
        Self { rest: text, at_start: false, after_tag: false }
    }

    pub fn without_comments(self) -> impl Iterator<Item = Token<'a>> {
        self.filter(|token| token.kind != Kind::Comment)
    }

    #[inline(always)]
    fn skip_gap(&mut self) -> Gap {
        let mut line_ends = 2 * usize::from(std::mem::take(&mut self.at_start));
        loop {
            let length = match self.rest.as_bytes().first() {
                Some(b' ') => 1,
                Some(b'\n') => {
                    line_ends += 1;
                    1
                }
                Some(b'%') if line_ends > 0 => self.rest.len().min(line_length(self.rest) + 1),
                Some(b'!'..=b'~') | None => break,
                Some(_) => match self.rest.chars().next() {
                    Some(character) if is_blank(character) => character.len_utf8(),
                    _ => break,
                },
            };
            self.rest = &self.rest[length..];
        }
        [Gap::Spaces, Gap::NewLine, Gap::BlankLine][line_ends.min(2)]
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Token<'a>> {
        let gap = self.skip_gap();
        let rest = self.rest;
        let (kind, length) = match rest.as_bytes().first()? {
            b'{' => comment(rest),
            b';' => (Kind::Comment, line_length(rest)),
            b'(' => (Kind::OpenVariation, 1),
            b')' => (Kind::CloseVariation, 1),
            b'*' => (Kind::Word, 1),
            b'$' => (Kind::Word, 1 + count_leading(&rest[1..], |byte| byte.is_ascii_digit())),
            b'[' if let Some(tag) = quoted_tag(rest).or_else(|| typed_tag(rest, gap, self.after_tag)) => tag,
            _ => (Kind::Word, word_length(rest)),
        };
        self.after_tag = kind == Kind::Tag;
        let text;
        (text, self.rest) = rest.split_at(length);
        Some(Token { kind, text, gap })
    }
}

/// White space, or what joining files leaves between games: a byte-order mark, or DOS's end mark.
fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{feff}' | '\u{200b}' | '\u{1a}')
}

/// The bytes that go on a word for sure.
static IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = b'!';
    while byte <= b'~' {
        table[byte as usize] = !matches!(byte, b'{' | b'(' | b')' | b';' | b'$' | b'[' | b'*' | b'<');
        byte += 1;
    }
    table
};

/// Never 0. A move number ends with its dots, so `1.e4` is two words.
#[inline(always)]
fn word_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let digits = count_leading(text, |byte| byte.is_ascii_digit());
    match bytes.get(digits) {
        Some(b'.') => return digits + count_leading(&text[digits..], |byte| byte == b'.'),
        Some(b'A'..=b'Z' | b'a'..=b'z') if digits > 0 => return digits,
        Some(0xe2) if text[digits..].starts_with('…') => return digits + '…'.len_utf8(),
        _ => {}
    }
    let mut length = usize::from(matches!(bytes[0], b'[' | b'<'));
    loop {
        length += bytes[length..].iter().take_while(|&&byte| IN_WORD[usize::from(byte)]).count();
        length += match bytes[length..] {
            [] | [b' ' | b'\n', ..] => return length,
            // A promotion as `e8(Q)`.
            [b'(', b'Q' | b'R' | b'B' | b'N', b')', ..] => 3,
            _ => match text[length..].chars().next() {
                Some(character) if !character.is_ascii_graphic() && !is_blank(character) => character.len_utf8(),
                _ => return length,
            },
        };
    }
}

/// A comment may quote a game. But if one begins in it after a result, or with no `}` near to close the
/// comment, then that game is real and the comment was left open.
#[inline(always)]
fn comment(text: &str) -> (Kind, usize) {
    let mut start = 1;
    loop {
        let brace = memchr2(b'{', b'}', &text.as_bytes()[start..]).map(|at| start + at);
        let end = brace.unwrap_or(text.len());
        let closes = text.as_bytes().get(end) == Some(&b'}');
        if (!closes || end > SHORT_COMMENT_BYTES)
            && let Some(game) = find_game(&text[start..end]).map(|game| start + game)
            && (!closes || end > MAX_COMMENT_BYTES || ends_in_result(&text[..game]))
        {
            return (Kind::UnclosedComment, game);
        }
        match brace {
            None => return (Kind::UnclosedComment, end),
            Some(_) if closes => return (Kind::Comment, end + 1),
            Some(_) => start = end + 1,
        }
    }
}

/// Where a game seems to begin in text that cannot be taken token by token: at a tag, or at move 1
/// after a blank line, unless that follows a tag.
pub fn find_game(text: &str) -> Option<usize> {
    memchr2_iter(b'[', b'\n', text.as_bytes()).find_map(|at| {
        let (before, rest) = text.split_at(at);
        let start = match rest.strip_prefix("\n\n") {
            Some(line) => (line.starts_with("1.") && !line.starts_with("1..")).then_some(at + 2)?,
            None => opening_quote(rest).and(Some(at))?,
        };
        let follows_tag = before.strip_suffix('\n').unwrap_or(before).trim_end_matches(' ').ends_with("\"]");
        (!follows_tag).then_some(start)
    })
}

#[cfg(test)]
mod tests {
    use super::Kind::*;
    use super::*;

    fn tokens(text: &str) -> Vec<(Kind, &str)> {
        Lexer::new(text).map(|token| (token.kind, token.text)).collect()
    }

    #[test]
    fn words_need_no_space_between_them() {
        let words = Vec::from_iter(Lexer::new("1.e4$1e5(1…c5)2...a8(Q)+\u{a0}3Nf3*").map(|token| token.text));
        assert_eq!(words, ["1.", "e4", "$1", "e5", "(", "1…", "c5", ")", "2...", "a8(Q)+", "3", "Nf3", "*"]);
    }

    #[test]
    fn a_percent_sign_hides_a_line_only_at_its_start() {
        assert_eq!(tokens("% one {\ne4 % e5\n% two"), [(Word, "e4"), (Word, "%"), (Word, "e5")]);
    }

    #[test]
    fn a_comment_may_quote_a_game_but_not_swallow_one() {
        let quoting = "{ see\n[White \"a\"]\n\n1. e4 }";
        assert_eq!(tokens(quoting), [(Comment, quoting)]);
        let unclosed = tokens("{ see\n[White \"a\"] { b }");
        assert_eq!(unclosed, [(UnclosedComment, "{ see\n"), (Tag, "[White \"a\"]"), (Comment, "{ b }")]);
    }
}
