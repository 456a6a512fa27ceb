//! Parts of the test games that say more than their share of the total.

use std::fmt;

use playlike_chess::{Clock, Decision};
use serde::{Deserialize, Serialize};

use crate::Method;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Slice {
    /// The first ten plies, whether the filter scores them or not.
    FirstPlies,
    /// The scored moves that no memory of openings can explain.
    #[serde(rename = "from-ply-30")]
    FromPly30,
    /// The later moves that begin with under 30 seconds on the clock, whether the filter scores them or not.
    TimeTrouble,
}

impl Slice {
    pub const ALL: [Self; 3] = [Self::FirstPlies, Self::FromPly30, Self::TimeTrouble];

    pub fn holds(self, Decision { ply, situation, .. }: &Decision, is_scored: bool) -> bool {
        match self {
            Self::FirstPlies => *ply < Decision::FIRST_PLIES,
            Self::FromPly30 => is_scored && *ply >= 30,
            Self::TimeTrouble => {
                *ply >= Decision::FIRST_PLIES && situation.clock.is_some_and(|clock| clock < Clock::TIME_TROUBLE)
            }
        }
    }

    /// The simplest methods that could explain a gain there.
    pub fn baselines(self) -> &'static [Method] {
        match self {
            Self::FirstPlies => &[Method::Book, Method::StrengthInit],
            Self::FromPly30 => &[Method::StrengthInit, Method::OtherPlayerMemory],
            Self::TimeTrouble => &[Method::NoClock, Method::StrengthInit],
        }
    }
}

impl fmt::Display for Slice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
