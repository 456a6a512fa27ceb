//! How people end a game's moves, where they do not write one of the standard's results.

use shakmaty::{Color, KnownOutcome, Outcome};

use super::lexer::Lexer;
use super::notation::parse_result;
use super::token::{Kind, offset_in};

/// With their worth in half points. Longer spellings come first.
const SCORES: [(&str, u8); 9] =
    [("1/2", 1), ("½", 1), ("0.5", 1), ("0,5", 1), ("=", 1), ("1.0", 2), ("0.0", 0), ("1", 2), ("0", 0)];
const CLOSING_WORDS: &str = "resigns resigned resignation wins won drawn agreed mate mated checkmate checkmated \
                             stalemate forfeits aufgegeben aufgabe remis matt abandon abandonne abandona tablas";
const MOST_WORDS_IN_A_REMARK: usize = 12;

/// Two scores with a dash or colon between, as in `1 - 0` and `0.5:0.5`, and the text after them.
/// Scores that do not add up to 1, as in a double forfeit, give no outcome.
pub fn scores_at(text: &str) -> Option<(Outcome, &str)> {
    fn score(text: &str) -> Option<(u8, &str)> {
        SCORES.iter().find_map(|&(spelling, halves)| Some((halves, text.strip_prefix(spelling)?)))
    }
    let (white, rest) = score(text)?;
    let (black, rest) = score(rest.trim_start().strip_prefix(['-', '–', '—', '−', ':'])?.trim_start())?;
    let outcome = match (white, black) {
        (2, 0) => Outcome::Known(KnownOutcome::Decisive { winner: Color::White }),
        (0, 2) => Outcome::Known(KnownOutcome::Decisive { winner: Color::Black }),
        (1, 1) => Outcome::Known(KnownOutcome::Draw),
        _ => Outcome::Unknown,
    };
    let goes_on = rest.starts_with(|next: char| next.is_alphanumeric() || "-:/".contains(next));
    (!goes_on).then_some((outcome, rest))
}

/// A word such as `Be81-0`, as its move and its result.
pub fn split_glued(word: &str) -> Option<(&str, Outcome)> {
    let latest_starts = word.char_indices().rev().take("1/2-1/2".len()).filter(|&(at, _)| at > 0);
    latest_starts.filter_map(|(at, _)| Some((&word[..at], parse_result(&word[at..])?))).last()
}

/// Whether `text` begins with words such as `White resigns`, which no move follows. Gives their result
/// if they lead to one, and the text after them.
pub fn closing_remark(text: &str) -> Option<(Outcome, &str)> {
    let mut is_closing = false;
    for (count, token) in Lexer::within_line(text).filter(|token| token.kind == Kind::Word).enumerate() {
        if let Some(result) = scores_at(&text[offset_in(text, token.text)..]) {
            return is_closing.then_some(result);
        }
        let word = token.text.trim_end_matches(|mark: char| mark.is_ascii_punctuation());
        if count == MOST_WORDS_IN_A_REMARK || !word.chars().all(char::is_alphabetic) {
            return None;
        }
        is_closing |= CLOSING_WORDS.split(' ').any(|closing| closing.eq_ignore_ascii_case(word));
    }
    is_closing.then_some((Outcome::Unknown, &text[text.len()..]))
}

/// The result that a comment or a variation states, if it says nothing else but words.
pub fn stated_in(aside: &str) -> Option<Outcome> {
    let inside = aside.trim_matches(|edge: char| "{}();".contains(edge) || edge.is_whitespace());
    scores_at(inside).or_else(|| closing_remark(inside)).map(|(outcome, _)| outcome)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_are_read_in_each_spelling() {
        let read = |text| scores_at(text).map(|(outcome, _)| outcome.as_str());
        for (result, spellings) in [("1-0", "1 - 0|1—0|1 : 0|1.0-0.0"), ("1/2-1/2", "0.5-0.5|0,5:0,5|½ - ½|=-=")] {
            spellings.split('|').for_each(|text| assert_eq!(read(text), Some(result), "{text}"));
        }
        assert_eq!(["0-0", "0-0-0", "1-05", "1. e4", "0:01:00"].map(read), [Some("*"), None, None, None, None]);
    }
}
