//! The value of a rating's tag.

use playlike_chess::Rating;

use super::date::number;

/// `1500`, or as sites and spreadsheets have it: `1500?`, `1500P`, `1500.0`, `1,500`, `DWZ=1500`.
/// Over-the-board databases write 0 for an unrated player.
pub fn parse_rating(text: &str) -> Option<Rating> {
    let text = without_scale(text);
    let leading = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let (digits, rest) = text.split_at(leading(text));
    let (rating, rest) = match rest.strip_prefix([',', '.', ' ', '\'', '\u{a0}', '\u{202f}']) {
        Some(group) if digits.len() == 1 && leading(group) == 3 => {
            (1000 * number(digits)? + number(&group[..3])?, &group[3..])
        }
        _ => (number(digits)?, rest),
    };
    let is_range = rest.trim_start().starts_with(['-', '–']);
    (rating >= 100 && rating <= Rating::MAX.0.into() && !is_range).then_some(Rating(rating as u16))
}

/// A single letter names no scale: `U1600` is a section.
fn without_scale(text: &str) -> &str {
    let text = text.trim_start_matches(['(', '~', '≈']);
    let rest = text.trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
    let is_bound =
        ["under", "over", "max", "min"].iter().any(|word| word.eq_ignore_ascii_case(&text[..text.len() - rest.len()]));
    if text.len() - rest.len() < 2 || is_bound { text } else { rest.trim_start_matches([' ', '=', ':', '.']) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ratings_are_read_in_each_spelling() {
        for text in [
            "1500",
            "1500?",
            "1500P",
            "1500.0",
            "1,500",
            "1.500",
            "1 500",
            "1500 (FIDE)",
            "01500",
            "DWZ=1500",
            "Elo: 1500",
            "FIDE 1500",
            "(1500)",
            "ca. 1500",
            "~1500",
        ] {
            assert_eq!(parse_rating(text), Some(Rating(1500)), "{text}");
        }
        for text in [
            "",
            "?",
            "-",
            "0",
            "-1",
            "1.5k",
            "17OO",
            "15000",
            "1400-1600",
            "unrated",
            "U1600",
            "under 1600",
            "<1600",
            "99999999999",
        ] {
            assert_eq!(parse_rating(text), None, "{text}");
        }
    }
}
