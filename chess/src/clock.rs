//! Time on a player's clock, and the time control.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A month, which is more than any game gives.
const MOST_SECONDS: f64 = 31.0 * 86_400.0;

/// Lichess writes whole seconds.
const ROUNDING: Clock = Clock(1000);

/// Milliseconds. Users write seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Clock(pub u32);

impl Clock {
    /// With less than this left, the papers leave a move out.
    pub const TIME_TROUBLE: Self = Self(30_000);

    pub fn seconds(self) -> f64 {
        f64::from(self.0) / 1000.0
    }
}

impl From<Clock> for f64 {
    fn from(clock: Clock) -> Self {
        clock.seconds()
    }
}

impl TryFrom<f64> for Clock {
    type Error = String;

    fn try_from(seconds: f64) -> Result<Self, String> {
        let clock = (0.0..=MOST_SECONDS).contains(&seconds).then(|| Self((1000.0 * seconds).round() as u32));
        clock.ok_or_else(|| format!("give a number of seconds, from 0 to {MOST_SECONDS}"))
    }
}

impl FromStr for Clock {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.trim().parse().unwrap_or(f64::NAN).try_into()
    }
}

/// Written as in PGN: `180+2`, in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct TimeControl {
    pub base: Clock,
    pub increment: Clock,
}

impl TimeControl {
    /// What a move took, from the mover's clock before and after it. `None` if the clock rose by more than rounding
    /// explains, as it does when a new period begins or the opponent gives time.
    pub fn time_spent(self, before: Clock, after: Clock) -> Option<Clock> {
        let available = before.0.saturating_add(self.increment.0);
        (after.0 <= available.saturating_add(ROUNDING.0)).then(|| Clock(available.saturating_sub(after.0)))
    }
}

impl FromStr for TimeControl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (base, increment) = text.split_once('+').unwrap_or((text, "0"));
        let control = base.parse().and_then(|base| Ok(Self { base, increment: increment.parse()? }));
        match control.map_err(|_| "write BASE+INCREMENT in seconds, as in 180+2")? {
            // Players say 3+2, and the fastest games that are played give 15 seconds.
            Self { base, increment } if (1..15_000).contains(&base.0) => {
                let in_minutes = Self { base: Clock(60 * base.0), increment };
                Err(format!("the base time is in seconds; for {} minutes, write {in_minutes}", base.seconds()))
            }
            control => Ok(control),
        }
    }
}

impl TryFrom<String> for TimeControl {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for TimeControl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}+{}", self.base.seconds(), self.increment.seconds())
    }
}

impl From<TimeControl> for String {
    fn from(control: TimeControl) -> Self {
        control.to_string()
    }
}

/// What a user tells a model that reads clocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Timing {
    pub time_control: Option<TimeControl>,
    /// The mover's time, in positions that come without one.
    pub clock: Option<Clock>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_control_is_in_seconds_and_minutes_are_refused() {
        assert_eq!("180 + 0.5".parse(), Ok(TimeControl { base: Clock(180_000), increment: Clock(500) }));
        assert_eq!("600".parse::<TimeControl>().unwrap().to_string(), "600+0");
        assert!("3+2".parse::<TimeControl>().unwrap_err().ends_with("write 180+2"));
        assert!(["", "180+", "-60", "inf", "nan+1", "1e12"].iter().all(|text| text.parse::<TimeControl>().is_err()));
    }
}
