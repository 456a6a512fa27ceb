//! From a `TimeControl` tag to the time that each player has, and to a speed.

use playlike_chess::TimeControl;

use super::clock::Time;
use crate::{Site, Speed};

/// No game gives more minutes, so a larger number is in seconds.
const MOST_MINUTES: f64 = 180.0;

/// The first period, in seconds. A correspondence game's has no end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FirstPeriod {
    pub base: f64,
    pub increment: f64,
    /// How many moves the period has. `None` for all.
    pub moves: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    /// `None` if the tag says nothing that is understood.
    Plain(Option<FirstPeriod>),
    /// Against the standard, as arbiters write `3+2` and `90+30`.
    InMinutes(FirstPeriod),
    /// The number may be minutes, and nothing tells. With the standard's reading, if that is the likelier.
    Doubtful(Option<FirstPeriod>),
}

impl Reading {
    pub fn control(self) -> Option<FirstPeriod> {
        match self {
            Self::Plain(control) | Self::Doubtful(control) => control,
            Self::InMinutes(control) => Some(control),
        }
    }
}

impl FirstPeriod {
    /// The time that a game of 40 moves may take.
    fn duration(self) -> f64 {
        self.base + 40.0 * self.increment
    }

    /// `None` if it has no end.
    pub fn timed(self) -> Option<TimeControl> {
        Some(TimeControl { base: self.base.try_into().ok()?, increment: self.increment.try_into().ok()? })
    }

    /// With the limits of the game's own site.
    pub fn speed(self, site: Site) -> Speed {
        match (self.duration(), site == Site::ChessCom) {
            (f64::INFINITY, _) => Speed::Correspondence,
            (..30.0, false) => Speed::Ultrabullet,
            (..180.0, _) => Speed::Bullet,
            (..480.0, false) | (..600.0, true) => Speed::Blitz,
            (..1500.0, false) | (_, true) => Speed::Rapid,
            (..21600.0, false) => Speed::Classical,
            _ => Speed::Correspondence,
        }
    }
}

/// Of a game without clocks.
pub fn parse_speed(time_control: &str, site: Site) -> Option<Speed> {
    read_time_control(time_control, site != Site::Other, || None).control().map(|control| control.speed(site))
}

/// A server's tags follow the standard, unless the game's first clock shows otherwise.
pub fn read_time_control(text: &str, is_server: bool, first_time: impl FnOnce() -> Option<Time>) -> Reading {
    let has_time = |control: &FirstPeriod| control.duration() > 0.0;
    let Some(control) = standard_form(text).filter(has_time) else {
        return match minutes_and_seconds(text).or_else(|| in_words(&text.to_lowercase())).filter(has_time) {
            None if text.contains(|digit| matches!(digit, '1'..='9')) => Reading::Doubtful(None),
            control => Reading::Plain(control),
        };
    };
    let FirstPeriod { base, increment, moves } = control;
    // Only engines play with fractions of a second.
    if !(1.0..=MOST_MINUTES).contains(&base) || increment.fract() > 0.0 {
        return Reading::Plain(Some(control));
    }
    let in_minutes = Reading::InMinutes(FirstPeriod { base: 60.0 * base, ..control });
    let is_unheard_of =
        base < 15.0 || moves.is_some() || base <= 150.0 && increment >= if base < 60.0 { 10.0 } else { 30.0 };
    match first_time() {
        Some(Time::Left { clock, .. } | Time::Unlabelled(clock)) if clock.seconds() > 4.0 * (base + increment) => {
            in_minutes
        }
        Some(Time::Left { has_hours: true, .. }) => Reading::Plain(Some(control)),
        _ if is_server || base > 150.0 => Reading::Plain(Some(control)),
        _ if is_unheard_of => in_minutes,
        _ => Reading::Doubtful((increment < 10.0).then_some(control)),
    }
}

fn amount(text: &str) -> Option<f64> {
    let is_plain = text.len() <= 12 && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    text.parse().ok().filter(|_| is_plain)
}

/// `40/7200:3600` is 40 moves in two hours, then more.
fn standard_form(text: &str) -> Option<FirstPeriod> {
    let without_end = FirstPeriod { base: f64::INFINITY, increment: 0.0, moves: None };
    let (period, later) =
        text.split_once(':').map_or((text.trim(), None), |(first, later)| (first.trim(), Some(later)));
    if period == "-" {
        return Some(without_end);
    }
    let (moves, allowance) = period.split_once('/').map_or((None, period), |(moves, rest)| (Some(moves), rest));
    let moves = moves.map_or(Some(None), |moves| amount(moves).map(Some))?;
    let (base, increment) = allowance.split_once('+').unwrap_or((allowance, "0"));
    // `*180` is an hourglass.
    let (base, increment) = (amount(base.trim().trim_start_matches('*'))?, amount(increment.trim())?);
    match moves {
        Some(1.0) if base >= 3600.0 => Some(without_end),
        Some(1.0) => Some(FirstPeriod { base: 0.0, increment: base + increment, moves: Some(1) }),
        // `1:30:00` is a time, and no list of periods.
        None if later.is_some() && base < 60.0 => None,
        _ => Some(FirstPeriod { base, increment, moves: moves.map(|moves| moves as usize) }),
    }
}

/// `5|2`, as chess.com once wrote it.
fn minutes_and_seconds(text: &str) -> Option<FirstPeriod> {
    let (minutes, increment) = text.split_once('|')?;
    Some(FirstPeriod { base: 60.0 * amount(minutes.trim())?, increment: amount(increment.trim())?, moves: None })
}

/// The seconds in a unit of time.
fn unit(word: &str) -> Option<f64> {
    Some(match word {
        "s" | "sec" | "secs" | "second" | "seconds" | "sek" | "sekunden" | "secondes" | "segundos" | "\"" | "''"
        | "”" => 1.0,
        "m" | "mn" | "min" | "mins" | "minute" | "minutes" | "minuten" | "minutos" | "'" | "’" => 60.0,
        "h" | "hr" | "hrs" | "hour" | "hours" => 3600.0,
        "day" | "days" => f64::INFINITY,
        _ => return None,
    })
}

/// As arbiters write it: `15 min. + 10 s. per move`, `1h30 + 30sec`, `90'+30"`, `G/30;d5`, `1 in 3 days`.
fn in_words(text: &str) -> Option<FirstPeriod> {
    let (mut base, mut increment, mut moves, mut after_hours) = (None, 0.0, None, false);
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
        let unit = unit(word)
            .or((before.ends_with("g/") || before == "g" || moves.is_some() && before == "/").then_some(60.0));
        // `G/1:30` is hours and minutes.
        let unit = unit.map(|unit| if rest.starts_with(':') && before.starts_with('g') { 3600.0 } else { unit });
        match (base, unit) {
            // As in `40/2h`.
            (None, None) if rest.starts_with('/') => moves = Some(value as usize),
            // As in `2 min 30 sec`, with no sign that these are added to each move.
            (Some(minutes), Some(1.0))
                if before.trim().starts_with('m')
                    && before.trim().chars().all(char::is_alphabetic)
                    && minutes < 300.0
                    && value >= 15.0
                    && !each_move =>
            {
                base = Some(minutes + value)
            }
            _ if matches!(word, "moves" | "move" | "in") => moves = moves.or(Some(value as usize)),
            (_, Some(1.0)) if each_move || base.is_some() => increment = value,
            (Some(_), None) if adds => increment = value,
            (None, _) => base = Some(unit? * value),
            (Some(hours), _) if after_hours && !adds && before.len() <= 7 => base = Some(hours + 60.0 * value),
            // A later period.
            (Some(_), _) => moves = moves.or(Some(40)),
        }
        after_hours = unit == Some(3600.0);
    }
    Some(FirstPeriod { base: base.unwrap_or(0.0), increment, moves })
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
            (Site::Other, "3+2", Blitz),
            (Site::Other, "25+10", Classical),
            (Site::Other, "90+30", Classical),
            (Site::Other, "40/120", Classical),
            (Site::Lichess, "90+30", Rapid),
            (Site::ChessCom, "5|2", Blitz),
            (Site::ChessCom, "1 in 5 days", Correspondence),
        ];
        for (site, control, speed) in cases {
            assert_eq!(parse_speed(control, site), Some(speed), "{control}");
        }
        for unknown in ["?", "", "fast", "1:30:00", "inf", "1e3", "-5", "40 moves", "0+0", "120+12", "180+2s", "2 Std"]
        {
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
            ("g/1:30", 5400.0),
            ("g90 d5", 5400.0),
            ("2 min 30 sec", 150.0),
            ("40/2h", 7200.0),
            ("40/120, sd/30", 7200.0),
            ("40/90min + 30min + 30s", 6600.0),
            ("90 minuten + 30 sekunden", 6600.0),
            ("10 seconds a move", 400.0),
            ("3 days per move", f64::INFINITY),
        ];
        for (control, seconds) in cases {
            assert_eq!(in_words(control).map(FirstPeriod::duration), Some(seconds), "{control}");
        }
    }
}
