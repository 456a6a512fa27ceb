//! How far a tag reaches, and its two parts.

use super::limits::MAX_TAG_BYTES;
use super::token::{Gap, Kind, count_leading, line_length, offset_in};

/// The name in a tag that `text` may begin with, and what follows it.
fn tag_name(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix('[')?.trim_ascii_start();
    let length = count_leading(text, |byte| byte > b' ' && !matches!(byte, b'"' | b'[' | b']' | b'{' | b'}' | b'%'));
    (length > 0).then(|| text.split_at(length))
}

pub fn opening_quote(text: &str) -> Option<usize> {
    let value = tag_name(text)?.1.trim_ascii_start();
    value.starts_with('"').then(|| offset_in(text, value))
}

/// A line that is a tag as people type them: with a word processor's quotes, or among other tags with none.
pub fn typed_tag(text: &str, gap: Gap, after_tag: bool) -> Option<(Kind, usize)> {
    let line = (gap > Gap::Spaces).then(|| text[..line_length(text)].trim_end())?;
    let (name, value) = tag_name(line.strip_suffix(']')?)?;
    let is_bare = (after_tag || name == "Event") && !value.contains(['"', '&', '[']);
    let is_tag = is_bare || value.trim_start().starts_with(['“', '”', '„', '‘', '\'']);
    is_tag.then_some((Kind::Tag, line.len()))
}

/// The kind and length of the tag that `text` begins with, if its value begins with a quote.
pub fn quoted_tag(text: &str) -> Option<(Kind, usize)> {
    let quote = opening_quote(text)?;
    // The value ends at the first quote with a `]` after it, as many programs escape no quote inside.
    let (bytes, mut escaped) = (text.as_bytes(), false);
    for at in quote + 1..bytes.len().min(MAX_TAG_BYTES) {
        match bytes[at] {
            // A lone backslash, as in a Windows path, may stand before the line's last quote.
            b'"' if let Some(rest) = text[at + 1..].trim_ascii_start().strip_prefix(']')
                && (!escaped || rest.is_empty() || rest.starts_with('\n')) =>
            {
                return Some((Kind::Tag, offset_in(text, rest)));
            }
            // Another tag, unless its quote is this one's last.
            b'[' if opening_quote(&text[at..]).is_some_and(|quote| !text[at + quote..].starts_with("\"]")) => {
                return Some((Kind::BrokenTag, at));
            }
            // A mail program may have wrapped the value, but not over a blank line.
            b'\n' if bytes.get(at + 1) == Some(&b'\n') => return Some((Kind::BrokenTag, at)),
            _ => {}
        }
        escaped = bytes[at] == b'\\' && !escaped;
    }
    Some((Kind::BrokenTag, line_length(text)))
}

/// Of a [`Kind::Tag`] or [`Kind::BrokenTag`]. The value keeps its quotes and escapes.
pub fn name_and_value(tag: &str) -> (&str, &str) {
    let (name, rest) = tag_name(tag).unwrap_or_default();
    (name, rest.strip_suffix(']').unwrap_or(rest).trim_ascii())
}
