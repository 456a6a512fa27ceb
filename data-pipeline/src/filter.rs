//! Which games are kept, and which of their positions are scored.

use std::fmt;
use std::str::FromStr;

use playlike_chess::{Clock, Decision, Rating};
use serde::de::{IntoDeserializer, value};
use serde::{Deserialize, Serialize};
use shakmaty::Color;

use crate::game::mover_at;
use crate::pgn::Tags;
use crate::{Game, SkipCause, Speed, TextEncoding};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Filter {
    /// Any speed, with or without clocks. A move with a clock needs over 30 s on it.
    #[default]
    Default,
    /// Maia4All's: rated blitz with clocks, and neither player under 30 s.
    Paper,
    /// That of the `maia2` Python package.
    Maia2,
}

impl FromStr for Filter {
    type Err = value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(name.into_deserializer())
    }
}

/// Which plies of a game count: a [`Filter`]'s, with its two limits perhaps moved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlyFilter {
    #[serde(rename = "filter")]
    pub preset: Filter,
    /// `None` for the usual value, so that equal filters compare equal.
    #[serde(skip_serializing_if = "Option::is_none")]
    min_clock: Option<Clock>,
    #[serde(skip_serializing_if = "Option::is_none")]
    min_ply: Option<u16>,
}

impl From<Filter> for PlyFilter {
    fn from(preset: Filter) -> Self {
        Self { preset, ..Self::default() }
    }
}

impl PlyFilter {
    /// No later ply counts.
    pub const LAST_PLY: u16 = 300;

    /// With those limits replaced that are given.
    pub fn with_limits(self, min_clock: Option<Clock>, min_ply: Option<u16>) -> Self {
        Self {
            min_clock: min_clock.or(self.min_clock).filter(|&clock| clock != Clock::TIME_TROUBLE),
            min_ply: min_ply.or(self.min_ply).filter(|&ply| ply != Decision::FIRST_PLIES),
            ..self
        }
    }

    /// The plies whose moves are scored, of one side or both.
    pub fn scored_plies(self, game: &Game, side: Option<Color>) -> impl Iterator<Item = usize> {
        self.training_plies(game, side, false)
    }

    /// As [`Self::scored_plies`], and with `openings` also the first ten.
    pub fn training_plies(self, game: &Game, side: Option<Color>, openings: bool) -> impl Iterator<Item = usize> {
        let first = self.first_scored();
        let early = if openings { first.min(Decision::FIRST_PLIES.into()) } else { 0 };
        (0..early)
            .chain(first..=Self::LAST_PLY.into())
            .take_while(|&ply| ply < game.moves.len())
            .filter(move |&ply| side.is_none_or(|side| side == mover_at(ply)))
            .filter(move |&ply| self.is_unhurried(game, ply))
    }

    /// Those of the first ten that could be learned from, and are not scored.
    pub(crate) fn opening_plies(self, game: &Game, side: Option<Color>) -> impl Iterator<Item = usize> {
        self.training_plies(game, side, true).take_while(move |&ply| ply < self.first_scored())
    }

    fn first_scored(self) -> usize {
        self.min_ply.unwrap_or(Decision::FIRST_PLIES).into()
    }

    fn is_unhurried(self, game: &Game, ply: usize) -> bool {
        let least = self.min_clock.unwrap_or(Clock::TIME_TROUBLE);
        match self.preset {
            // On chess.com, the clock of a daily game does not count down.
            _ if game.speed == Some(Speed::Correspondence) || least == Clock(0) => true,
            Filter::Default | Filter::Maia2 => game.clock(ply).is_none_or(|left| left > least),
            // The opponent's clock stands where their last move left it.
            Filter::Paper => {
                [ply, ply.saturating_sub(1)].into_iter().all(|ply| game.clock(ply).is_none_or(|left| left >= least))
            }
        }
    }
}

/// Which games a user asks for. What is not given is a dataset's own, or else the default.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selection {
    pub filter: Option<Filter>,
    /// A move needs more than this on the clock. 0 keeps all.
    pub min_clock: Option<Clock>,
    pub min_ply: Option<u16>,
    pub speeds: Vec<Speed>,
    pub assume_rating: Option<Rating>,
    pub keep_unterminated: bool,
    /// Of files without a byte-order mark. It is no rule, since a dataset holds decoded names.
    pub encoding: Option<TextEncoding>,
}

impl Selection {
    /// With no speeds, the default filter takes all, and the other two take blitz.
    pub fn rules(&self) -> Rules {
        self.over(&Rules::default())
    }

    pub(crate) fn over(&self, base: &Rules) -> Rules {
        let preset = self.filter.unwrap_or(base.filter.preset);
        let mut speeds = if self.speeds.is_empty() { base.speeds.clone() } else { self.speeds.clone() };
        if speeds.is_empty() && preset != Filter::Default {
            speeds.push(Speed::Blitz);
        }
        speeds.sort();
        speeds.dedup();
        Rules {
            filter: PlyFilter { preset, ..base.filter }.with_limits(self.min_clock, self.min_ply),
            speeds,
            assume_rating: self.assume_rating.or(base.assume_rating),
            keep_unterminated: self.keep_unterminated || base.keep_unterminated,
        }
    }
}

/// All that decides which games are kept.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rules {
    #[serde(flatten)]
    pub filter: PlyFilter,
    /// Empty for any speed.
    speeds: Vec<Speed>,
    /// For a player who has none.
    pub(crate) assume_rating: Option<Rating>,
    /// Whether to keep a game whose moves end in no result, and so may have been cut short.
    pub(crate) keep_unterminated: bool,
}

impl Rules {
    /// Judges a game before its moves are read. `speed` is its time control's, and the one that counts is given back.
    pub(crate) fn check_tags(&self, tags: &Tags, speed: Option<Speed>) -> Result<Option<Speed>, SkipCause> {
        let (rated, speed) = match self.filter.preset {
            Filter::Default => (true, speed),
            Filter::Paper => (tags.is_rated(), speed),
            Filter::Maia2 => (tags.event.contains("Rated"), tags.speed_named_in_event()),
        };
        require(tags.variant_tag().is_none(), SkipCause::Variant)?;
        require(tags.starts_normally(), SkipCause::SetUpPosition)?;
        require(tags.bot_tag().is_none(), SkipCause::Bot)?;
        require(rated, SkipCause::NotRated)?;
        let wanted = self.speeds.is_empty() || speed.is_some_and(|speed| self.speeds.contains(&speed));
        require(wanted, SkipCause::Speed)?;
        if self.filter.preset == Filter::Maia2 {
            require(!matches!(&*tags.time_control, "" | "?"), SkipCause::NoTimeControl)?;
            require(tags.result().is_some(), SkipCause::NoResult)?;
        }
        Ok(speed)
    }

    /// Gives the number of scored positions.
    pub(crate) fn check_moves(&self, game: &Game) -> Result<usize, SkipCause> {
        if self.filter.preset != Filter::Default {
            let all_clocked = (0..game.moves.len()).all(|ply| game.clock(ply).is_some());
            require(all_clocked, SkipCause::NoClocks)?;
        }
        let positions = self.filter.scored_plies(game, None).count();
        require(positions > 0, SkipCause::NoPositions).and(Ok(positions))
    }

    pub(crate) fn drops_duplicates(&self) -> bool {
        self.filter.preset != Filter::Maia2
    }

    pub fn speeds(&self) -> &[Speed] {
        &self.speeds
    }
}

fn require(condition: bool, otherwise: SkipCause) -> Result<(), SkipCause> {
    condition.then_some(()).ok_or(otherwise)
}

impl fmt::Display for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("filter `")?;
        self.filter.preset.serialize(&mut *f)?;
        let speeds: Vec<String> = self.speeds.iter().map(Speed::to_string).collect();
        match speeds.is_empty() {
            true => write!(f, "` and any speed")?,
            false => write!(f, "` and speed `{}`", speeds.join(","))?,
        }
        if let Some(clock) = self.filter.min_clock {
            write!(f, " and `--min-clock {}`", clock.seconds())?;
        }
        if let Some(ply) = self.filter.min_ply {
            write!(f, " and `--min-ply {ply}`")?;
        }
        if let Some(Rating(rating)) = self.assume_rating {
            write!(f, " and `--assume-rating {rating}`")?;
        }
        f.write_str(if self.keep_unterminated { " and `--keep-unterminated`" } else { "" })
    }
}
