//! The forms in which players' names are compared, from the strictest to the loosest.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Without regard to letter case. Datasets are indexed by this, and game ids hold it: it must never change.
pub fn name_key(name: &str) -> String {
    name.trim().to_lowercase()
}

/// Whether `name` is one word of ASCII, as on the sites. It then has no other spelling but by letter case.
pub(crate) fn is_handle(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_graphic() && !matches!(byte, b',' | b'.'))
}

/// Also without regard to what nobody reads as a difference: Unicode's forms, spacing, and the dots of initials.
pub(crate) fn spelling_key(name: &str) -> String {
    if is_handle(name) {
        return name.to_ascii_lowercase();
    }
    let plain = |character| match character {
        '.' => Some(' '),
        '’' | '`' => Some('\''),
        '‐' | '–' => Some('-'),
        '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}' => None,
        _ => Some(character),
    };
    let name = String::from_iter(name.nfkc().filter_map(plain)).to_lowercase();
    Vec::from_iter(name.split(',').map(|part| Vec::from_iter(part.split_whitespace()).join(" "))).join(",")
}

/// Surname and first initial, in whichever order they are written. Many people may have one outline.
pub(crate) fn outline(name: &str) -> String {
    let key = spelling_key(name);
    let by_spaces = || key.rsplit_once(' ').map(|(given, surname)| (surname, given));
    match key.split_once(',').or_else(by_spaces) {
        Some((surname, given)) => surname.chars().chain([',']).chain(given.chars().next()).collect(),
        None => key,
    }
}

/// A bit for each word of two letters or more, whatever its accents. Names that share a word share a bit.
pub(crate) fn word_bits(name: &str) -> u32 {
    let bit = |word: &str| 1 << (xxh3_64_with_seed(word.as_bytes(), 0) % 32);
    if is_handle(name) {
        return bit(&name.to_ascii_lowercase());
    }
    let plain = String::from_iter(spelling_key(name).nfkd().filter(|&each| !is_combining_mark(each)));
    let words = plain.split([' ', ',']).filter(|word| word.len() > 1);
    words.map(bit).reduce(|bits, more| bits | more).unwrap_or_else(|| bit(&plain))
}

/// Whether some of its bytes could not be decoded.
pub(crate) fn is_garbled(name: &str) -> bool {
    name.contains(char::REPLACEMENT_CHARACTER)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unreadable_differences_are_passed_over() {
        let key = spelling_key("Köhler, J. P.");
        for name in ["Ko\u{308}hler,J P", " KÖHLER ,\u{a0} J.P", "Köhler,\u{200b} J. P."] {
            assert_eq!(spelling_key(name), key, "{name}");
        }
        for name in ["Kohler, J. P.", "Köhler, J.", "J. P. Köhler", "Köhler, JP"] {
            assert_ne!(spelling_key(name), key, "{name}");
        }
    }

    #[test]
    fn an_outline_is_the_same_in_either_order() {
        assert_eq!(["Carlsen,M", "Carlsen, Magnus", "Magnus Carlsen", "M. Carlsen"].map(outline), ["carlsen,m"; 4]);
    }
}
