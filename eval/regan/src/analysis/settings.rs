//! All that an analysis's values depend on, and what a user asks of them.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use serde::de::{IntoDeserializer, value};
use serde::{Deserialize, Serialize};

use crate::{ReganError, Scaling};

/// That of the built-in calibration.
const DEFAULT_DEPTH: usize = 6;
/// A search repeats exactly only on one thread, and with a fixed size of hash.
const OPTIONS: [(&str, usize); 2] = [("Hash", 16), ("Threads", 1)];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// Every legal move, with the engine cleared before each position.
    #[default]
    MultiPv,
    /// The best move, and the one played.
    SinglePv,
    /// Every legal move, with the engine cleared only before each game.
    RetainedHash,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// Its `id name`.
    pub engine: String,
    pub options: BTreeMap<String, usize>,
    pub mode: Mode,
    pub depth: usize,
}

impl Settings {
    /// Whether a position's values do not depend on what was searched before it.
    pub fn is_cleared_each_time(&self) -> bool {
        self.mode == Mode::MultiPv
    }

    /// `theirs` are those of the file at `path`.
    pub(crate) fn require_same(&self, theirs: &Self, path: &Path) -> Result<(), ReganError> {
        let [has, wanted] = [theirs, self].map(|settings| format!("by {settings}"));
        if self == theirs { Ok(()) } else { Err(ReganError::OtherAnalysis { path: path.into(), has, wanted }) }
    }
}

/// What is not given is the file's own, or else the default.
#[derive(Clone, Debug, Default)]
pub struct Wishes {
    pub engine: Engine,
    pub depth: Option<usize>,
    pub mode: Option<Mode>,
    pub scaling: Scaling,
}

impl Wishes {
    pub(super) fn settings_for(&self, engine: &str) -> Settings {
        Settings {
            engine: engine.into(),
            options: OPTIONS.into_iter().map(|(name, value)| (name.into(), value)).collect(),
            mode: self.mode.unwrap_or_default(),
            depth: self.depth.unwrap_or(DEFAULT_DEPTH),
        }
    }

    /// A deeper analysis holds every shallower one.
    pub(super) fn require_served_by(&self, file: &Settings, path: &Path) -> Result<(), ReganError> {
        let (mode, depth) = (self.mode.unwrap_or(file.mode), self.depth.unwrap_or(0).max(file.depth));
        Settings { mode, depth, ..self.settings_for(&file.engine) }.require_same(file, path)
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at depth {} ({}", self.engine, self.depth, self.mode)?;
        self.options.iter().try_for_each(|(name, value)| write!(f, ", {name} {value}"))?;
        f.write_str(")")
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Mode {
    type Err = value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(name.into_deserializer())
    }
}

#[derive(Clone, Debug)]
pub struct Engine {
    /// Stockfish, if not given.
    pub program: Option<PathBuf>,
    /// For one position.
    pub timeout: Duration,
}

impl Default for Engine {
    fn default() -> Self {
        Self { program: None, timeout: Duration::from_secs(Self::TIMEOUT_SECONDS.into()) }
    }
}

impl Engine {
    pub const TIMEOUT_SECONDS: u32 = 600;
}
