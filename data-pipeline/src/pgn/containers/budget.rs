//! Limits on what holds games, each far above anything real. `docs/games.md` quotes them.

use std::fmt::Display;
use std::io;
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::DataError;

/// PGN and JSON shrink 3 to 15 times.
const MAX_EXPANSION: u64 = 100;
/// Any archive may unpack to so much.
const FREE_BYTES: u64 = 1 << 30;
const MAX_MEMBERS: u64 = 1_000_000;

#[derive(Clone, Copy)]
pub enum Limit {
    Expansion,
    Members,
    Nesting,
    Spool,
    JsonString,
    JsonDepth,
    JsonWithoutGames,
    Row,
}

impl Limit {
    pub fn require(self, is_within: bool, place: impl Display) -> Result<(), DataError> {
        if is_within { Ok(()) } else { Err(self.passed_at(place)) }
    }

    pub fn passed_at(self, place: impl Display) -> DataError {
        let (limit, remedy) = match self {
            Self::Expansion => {
                ("the archive unpacks to over 1 GiB and over 100 times its size", "if you trust it, unpack it first")
            }
            Self::Members => ("the archive has over 1,000,000 members", "unpack it first"),
            Self::Nesting => ("archives or compression are nested more than 2 deep", "unpack the outer ones first"),
            Self::Spool => ("a zip in a pipe or in another file is over 16 GiB", "give it as a file of its own"),
            Self::JsonString => ("a JSON value is over 4 MiB", "check that its closing quote is there"),
            Self::JsonDepth => ("the JSON is nested more than 32 deep", "check that the file holds games"),
            Self::JsonWithoutGames => ("over 64 MiB of JSON hold no game", "check that the file holds games"),
            Self::Row => ("a row is over 4 MiB", "check that each of its quotes is closed"),
        };
        DataError::PastLimit { place: place.to_string(), limit, remedy }
    }
}

/// What the archives in one file may unpack to. A pipe earns it as it is read.
#[derive(Default)]
pub struct Budget {
    packed: AtomicU64,
    unpacked: AtomicU64,
    members: AtomicU64,
}

impl Budget {
    pub fn earn(&self, packed: u64) {
        self.packed.fetch_add(packed, Relaxed);
    }

    pub fn spend(&self, unpacked: u64) -> io::Result<()> {
        self.unpacked.fetch_add(unpacked, Relaxed);
        if self.covers(0) { Ok(()) } else { Err(io::ErrorKind::FileTooLarge.into()) }
    }

    /// Fails if `more` bytes cannot be unpacked.
    pub fn require(&self, more: u64, archive: &Path) -> Result<(), DataError> {
        Limit::Expansion.require(self.covers(more), archive.display())
    }

    pub fn add_members(&self, count: u64, archive: &Path) -> Result<(), DataError> {
        Limit::Members.require(self.members.fetch_add(count, Relaxed) + count <= MAX_MEMBERS, archive.display())
    }

    pub fn has_members(&self) -> bool {
        self.members.load(Relaxed) > 0
    }

    fn covers(&self, more: u64) -> bool {
        let allowed = self.packed.load(Relaxed).saturating_mul(MAX_EXPANSION).max(FREE_BYTES);
        self.unpacked.load(Relaxed).saturating_add(more) <= allowed
    }
}
