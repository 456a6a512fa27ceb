//! The time in a comment.

use playlike_chess::Clock;

use super::date::number;
use crate::SkipCause;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Time {
    /// `[%clk 0:02:59]`. Without hours, `1:27` may be hours and minutes all the same.
    Left { clock: Clock, has_hours: bool },
    /// `[%emt 0:00:12]`, or chess.com's `[%timestamp 120]` in tenths of a second.
    Spent(Clock),
    /// A comment that is a time and nothing else.
    Unlabelled(Clock),
}

/// `None` if the comment has none.
#[inline]
pub fn time_in(comment: &str) -> Option<Result<Time, SkipCause>> {
    if let Some(clock) = lichess_clock(comment) {
        return Some(Ok(Time::Left { clock, has_hours: true }));
    }
    let command = |name: &str| {
        let is_command = |rest: &&str| !rest.starts_with(|next: char| next.is_ascii_alphabetic());
        let rest = comment.split('%').skip(1).find_map(|command| {
            let (start, rest) = command.trim_start().split_at_checked(name.len())?;
            Some(rest).filter(|rest| start.eq_ignore_ascii_case(name) && is_command(rest))
        })?;
        Some(rest.split_once(']').map_or("", |(argument, _)| argument.trim()))
    };
    if let Some(time) = command("clk") {
        let left = |clock| Time::Left { clock, has_hours: time.matches(':').count() > 1 };
        return Some(parse_clock(time).map(left).ok_or(SkipCause::BadClock));
    }
    let tenths = |tenths: &str| Some(Clock(number(tenths)?.checked_mul(100)?));
    // The Free Internet Chess Server's `[%emt 1.234]` is in seconds.
    let elapsed = |time: &str| parse_clock(time).or_else(|| parse_clock(&format!("0:{time}")));
    let spent = command("emt").and_then(elapsed).or_else(|| command("timestamp").and_then(tenths));
    let bare = || parse_clock(comment.trim_matches(|edge: char| "{}()[];".contains(edge) || edge.is_whitespace()));
    spent.map(Time::Spent).or_else(|| bare().map(Time::Unlabelled)).map(Ok)
}

/// A short cut for the comment that makes up most of a Lichess archive.
#[inline]
fn lichess_clock(comment: &str) -> Option<Clock> {
    let (b"{ [%clk ", &[hours, b':', ten_minutes, minutes, b':', ten_seconds, seconds, b']', b' ', b'}']) =
        comment.as_bytes().split_first_chunk()?
    else {
        return None;
    };
    let digit = |byte: u8, most: u32| char::from(byte).to_digit(10).filter(|&digit| digit <= most);
    let minutes = digit(hours, 9)? * 60 + digit(ten_minutes, 5)? * 10 + digit(minutes, 9)?;
    Some(Clock(1000 * (minutes * 60 + digit(ten_seconds, 5)? * 10 + digit(seconds, 9)?)))
}

/// `H:MM:SS` or `M:SS`, with optional decimals. A flag that has fallen may be written negative.
pub fn parse_clock(text: &str) -> Option<Clock> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (whole, decimals) = unsigned.split_once(['.', ',']).unwrap_or((unsigned, "0"));
    let (larger, seconds) = whole.rsplit_once(':')?;
    let (hours, minutes) = larger.split_once(':').unwrap_or(("0", larger));
    let seconds = (u64::from(number(hours)?) * 60 + u64::from(number(minutes)?)) * 60 + u64::from(number(seconds)?);
    let units = [100, 10, 1].into_iter().chain(std::iter::repeat(0));
    let digit = |(digit, unit): (char, u64)| digit.to_digit(10).map(|digit| u64::from(digit) * unit);
    let milliseconds: u64 = decimals.chars().zip(units).map(digit).sum::<Option<u64>>()?;
    let left = if text.starts_with('-') { 0 } else { seconds * 1000 + milliseconds };
    Some(Clock(left.try_into().unwrap_or(u32::MAX)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clocks_are_read_in_each_spelling() {
        let cases = [
            ("0:02:59", Some(179_000)),
            ("0:00:30.1", Some(30_100)),
            ("0:00:30,1239", Some(30_123)),
            ("2:49", Some(169_000)),
            ("1:30:00.25", Some(5_400_250)),
            ("-0:00:01", Some(0)),
            ("179", None),
            ("0:xx:00", None),
            ("0:+2:00", None),
            ("0:00:30.123x", None),
        ];
        for (text, milliseconds) in cases {
            assert_eq!(parse_clock(text), milliseconds.map(Clock), "{text}");
        }
    }

    #[test]
    fn the_short_cut_for_lichess_clocks_agrees_with_the_general_way() {
        for digits in (0..100_000).step_by(7) {
            let time = format!("{}:{:02}:{:02}", digits / 10_000, digits / 100 % 100, digits % 100);
            let left = Time::Left { clock: parse_clock(&time).unwrap(), has_hours: true };
            assert_eq!(time_in(&format!("{{ [%clk {time}] }}")), Some(Ok(left)));
        }
        assert_eq!(time_in("{ [%emt 0:02:59] }"), Some(Ok(Time::Spent(Clock(179_000)))));
        assert_eq!(time_in("{ [%clk 0:x2:59] }"), Some(Err(SkipCause::BadClock)));
    }
}
