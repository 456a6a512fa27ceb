//! The pieces that PGN text is cut into, and ways to measure them.

use memchr::memchr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `[Name "value"]`.
    Tag,
    /// One that is never closed, or too long.
    BrokenTag,
    /// In braces, or from `;` to the line's end.
    Comment,
    UnclosedComment,
    OpenVariation,
    CloseVariation,
    /// A move, a move number with its dots, a glyph, a result, or anything else.
    Word,
}

/// The white space before a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// Or nothing at all.
    Spaces,
    NewLine,
    BlankLine,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub gap: Gap,
}

/// Where in `text` its slice `part` begins.
pub fn offset_in(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

pub fn line_length(text: &str) -> usize {
    memchr(b'\n', text.as_bytes()).unwrap_or(text.len())
}

pub fn count_leading(text: &str, counts: impl Fn(u8) -> bool) -> usize {
    text.bytes().take_while(|&byte| counts(byte)).count()
}
