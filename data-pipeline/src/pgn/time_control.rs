//! From a `TimeControl` tag to a speed.

use crate::{Site, Speed};

/// By the time that a game of 40 moves may take, with the limits of the game's own site.
pub fn parse_speed(time_control: &str, site: Site) -> Option<Speed> {
    let seconds = standard_form(time_control, site).or_else(|| in_words(&time_control.to_lowercase()));
    let seconds = seconds.filter(|&seconds| seconds > 0.0)?;
    Some(match (seconds, site == Site::ChessCom) {
        (f64::INFINITY, _) => Speed::Correspondence,
        (..30.0, false) => Speed::Ultrabullet,
        (..180.0, _) => Speed::Bullet,
        (..480.0, false) | (..600.0, true) => Speed::Blitz,
        (..1500.0, false) | (_, true) => Speed::Rapid,
        (..21600.0, false) => Speed::Classical,
        _ => Speed::Correspondence,
    })
}

fn amount(text: &str) -> Option<f64> {
    let is_plain = text.len() <= 12 && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    text.parse().ok().filter(|_| is_plain)
}

/// In seconds. The first period decides: `40/7200:3600` is 40 moves in two hours, then more.
fn standard_form(text: &str, site: Site) -> Option<f64> {
    let period = text.split(':').next()?.trim();
    if period == "-" {
        return Some(f64::INFINITY);
    }
    let (moves, allowance) = period.split_once('/').map_or((None, period), |(moves, rest)| (Some(moves), rest));
    let (base, increment) = allowance.split_once('+').unwrap_or((allowance, "0"));
    // `*180` is an hourglass.
    let (base, increment) = (amount(base.trim().trim_start_matches('*'))?, amount(increment.trim())?);
    if moves.map_or(Some(40.0), amount)? == 1.0 {
        return Some(if base >= 3600.0 { f64::INFINITY } else { 40.0 * (base + increment) });
    }
    // Arbiters write `3+2`, `90+30` and `40/120` for minutes, and `1:30:00` for a time. Those stay unknown.
    let may_be_minutes =
        base <= 150.0 && (base < 15.0 && increment.fract() == 0.0 || increment >= 10.0 || moves.is_some());
    (site != Site::Other || !may_be_minutes).then_some(base + 40.0 * increment)
}

/// The seconds in a unit of time.
fn unit(word: &str) -> Option<f64> {
    Some(match word {
        "s" | "sec" | "secs" | "second" | "seconds" | "\"" | "''" | "”" => 1.0,
        "m" | "mn" | "min" | "mins" | "minute" | "minutes" | "'" | "’" => 60.0,
        "h" | "hr" | "hrs" | "hour" | "hours" => 3600.0,
        "day" | "days" => f64::INFINITY,
        _ => return None,
    })
}

/// As arbiters write it: `15 min. + 10 s. per move`, `1h30 + 30sec`, `90'+30"`, `G/30;d5`, `3 days`.
fn in_words(text: &str) -> Option<f64> {
    let (mut base, mut increment, mut after_hours) = (None, 0.0, false);
    let mut rest = text.trim();
    while let Some(start) = rest.find(|character: char| character.is_ascii_digit()) {
        let (before, from_number) = rest.split_at(start);
        rest = from_number.trim_start_matches(|character: char| character.is_ascii_digit() || character == '.');
        let value = amount(&from_number[..from_number.len() - rest.len()])?;
        let mut words =
            rest.trim_start().split(|character: char| !character.is_alphabetic() && !"\"'’”".contains(character));
        let word = words.next().unwrap_or_default();
        let each_move = words
            .find(|word| !word.is_empty())
            .is_some_and(|next| matches!(next, "per" | "a" | "move" | "inc" | "increment"));
        let adds = before.trim_end().ends_with('+') || before.trim_end().ends_with("inc");
        let unit = unit(word).or(before.ends_with("g/").then_some(60.0));
        match (base, unit) {
            _ if matches!(word, "moves" | "move") => {}
            (_, Some(1.0)) if each_move || base.is_some() => increment = value,
            (Some(_), None) if adds => increment = value,
            (None, _) => base = Some(unit? * value),
            (Some(hours), _) if after_hours && !adds && before.len() <= 7 => base = Some(hours + 60.0 * value),
            // A later period.
            (Some(_), _) => {}
        }
        after_hours = unit == Some(3600.0);
    }
    Some(base.unwrap_or(0.0) + 40.0 * increment)
}

#[cfg(test)]
mod tests {
    use super::Speed::*;
    use super::*;

    #[test]
    fn speed_follows_the_limits_of_each_site() {
        let cases = [
            (Site::Lichess, "15+0", Ultrabullet),
            (Site::Lichess, "120+1", Bullet),
            (Site::Lichess, "180+0", Blitz),
            (Site::Lichess, "300+5", Rapid),
            (Site::Lichess, "0+1", Bullet),
            (Site::Lichess, "-", Correspondence),
            (Site::ChessCom, "300+5", Blitz),
            (Site::ChessCom, "1800", Rapid),
            (Site::ChessCom, "1/259200", Correspondence),
            (Site::Other, "40/7200:20/3600:900+30", Classical),
            (Site::Other, "10+0.05", Ultrabullet),
            (Site::Other, "*180", Blitz),
            (Site::Other, "1/15", Rapid),
        ];
        for (site, control, speed) in cases {
            assert_eq!(parse_speed(control, site), Some(speed), "{control}");
        }
        for unknown in [
            "?", "", "fast", "1:30:00", "inf", "1e3", "-5", "40 moves", "0+0", "3+2", "90+30", "40/120", "180+2s",
            "2 Std",
        ] {
            assert_eq!(parse_speed(unknown, Site::Other), None, "{unknown}");
        }
    }

    #[test]
    fn time_controls_in_words_are_read() {
        let cases = [
            ("15 min. + 10 s. per move", 1300.0),
            ("15 minutes + 10 seconds increment per move, starting from move 1", 1300.0),
            ("90 min/40 moves + 30 min + 30 sec/move", 6600.0),
            ("40 moves in 2 hours", 7200.0),
            ("1h30 + 30sec", 6600.0),
            ("3'+2\"", 260.0),
            ("3m+2", 260.0),
            ("600 sec + 5 sec/move", 800.0),
            ("30 sec increment, 90 min", 6600.0),
            ("g/30;d5", 1800.0),
            ("g/90+30", 6600.0),
            ("10 seconds a move", 400.0),
            ("3 days per move", f64::INFINITY),
        ];
        for (control, seconds) in cases {
            assert_eq!(in_words(control), Some(seconds), "{control}");
        }
    }
}
