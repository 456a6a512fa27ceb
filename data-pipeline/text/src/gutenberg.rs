//! What Project Gutenberg puts around a book.

/// How the credits begin that follow the header.
const CREDITS: [&str; 7] = [
    "produced by",
    "transcribed from",
    "transcribed by",
    "e-text prepared by",
    "etext prepared by",
    "this etext was",
    "this ebook was",
];

/// The lines between each header and its footer, or all of them if there are none. Files get joined end to end.
pub fn bodies<'a>(lines: &'a [&'a str]) -> Vec<&'a str> {
    // Newer files have their small print last, with no book after it.
    let mut starts = Vec::from_iter((0..lines.len()).filter(|&place| ends_header(lines[place])));
    let first_footer = lines.iter().position(|line| begins_footer(line)).unwrap_or(lines.len());
    starts.retain(|&place| place < first_footer || words(lines[place]).starts_with("start"));
    let ends = starts.iter().skip(1).copied().chain([lines.len()]);
    let mut parts =
        Vec::from_iter(starts.iter().zip(ends).map(|(&start, end)| without_credits(after_marker(&lines[start..end]))));
    parts.extend(starts.is_empty().then_some(lines));
    parts
        .into_iter()
        .flat_map(|part| part.iter().copied().take_while(|line| !begins_footer(line)).chain([""]))
        .collect()
}

fn words(line: &str) -> String {
    line.trim_start_matches(['*', ' ', '\t']).to_lowercase()
}

/// The oldest files have their licence first, as "small print".
fn ends_header(line: &str) -> bool {
    line.trim_start().starts_with('*') && {
        let words = words(line);
        (words.starts_with("start of") && words.contains("project gutenberg"))
            || (words.starts_with("end") && words.contains("small print"))
    }
}

fn begins_footer(line: &str) -> bool {
    let words = words(line);
    let rest = words.strip_prefix("end of ").map(|rest| rest.trim_start_matches("the ").trim_start_matches("this "));
    rest.is_some_and(|rest| rest.starts_with("project gutenberg"))
}

/// A long title takes the marker on to a second line.
fn after_marker<'a>(lines: &'a [&'a str]) -> &'a [&'a str] {
    &lines[1 + lines.iter().take(2).position(|line| line.trim_end().ends_with('*')).unwrap_or(0)..]
}

fn without_credits<'a>(lines: &'a [&'a str]) -> &'a [&'a str] {
    let is_blank = |line: &&&str| line.trim().is_empty();
    let lines = &lines[lines.iter().take_while(is_blank).count()..];
    match lines.first().is_some_and(|first| CREDITS.iter().any(|credit| words(first).starts_with(credit))) {
        true => &lines[lines.iter().take_while(|line| !is_blank(line)).count()..],
        false => lines,
    }
}
