//! Where a game is played, and how fast.

use std::fmt;
use std::str::FromStr;

use serde::de::{IntoDeserializer, value};
use serde::{Deserialize, Serialize};

use crate::TimeControl;

/// Any of these may be unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Conditions {
    pub site: Option<Site>,
    pub speed: Option<Speed>,
    pub time_control: Option<TimeControl>,
}

impl Conditions {
    /// With whatever is unknown taken from `usual`.
    pub fn or(self, usual: Self) -> Self {
        Self {
            site: self.site.or(usual.site),
            speed: self.speed.or(usual.speed),
            time_control: self.time_control.or(usual.time_control),
        }
    }

    /// The seconds that a player has for 40 moves, by the time control, or else as is typical of the speed.
    pub fn duration(self) -> Option<f64> {
        let typical = |speed| match speed {
            Speed::Ultrabullet => 15.0,
            Speed::Bullet => 60.0,
            Speed::Blitz => 240.0,
            Speed::Rapid => 600.0,
            Speed::Classical => 1800.0,
            Speed::Correspondence => 86_400.0,
        };
        let exact = self.time_control.map(|control| control.base.seconds() + 40.0 * control.increment.seconds());
        exact.or(self.speed.map(typical))
    }

    /// In seconds, and 0 if it is unknown.
    pub fn increment(self) -> f64 {
        self.time_control.map_or(0.0, |control| control.increment.seconds())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Speed {
    Ultrabullet,
    Bullet,
    Blitz,
    Rapid,
    Classical,
    Correspondence,
}

impl fmt::Display for Speed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Speed {
    type Err = value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(name.into_deserializer())
    }
}

/// Where a game was played, as far as that decides the scale of its ratings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Site {
    Lichess,
    #[serde(rename = "chess.com")]
    ChessCom,
    Other,
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Site {
    type Err = value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(name.into_deserializer())
    }
}
