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

/// The lines between the header and the footer, or all of them if there are none.
pub fn body<'a>(lines: &'a [&'a str]) -> &'a [&'a str] {
    let body = lines
        .iter()
        .position(|line| ends_header(line))
        .map_or(lines, |last| without_credits(after_marker(&lines[last..])));
    &body[..body.iter().position(|line| begins_footer(line)).unwrap_or(body.len())]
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
