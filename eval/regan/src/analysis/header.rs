//! The first line of an analysis: its format, its settings, and from version 2 a checksum.

use std::path::Path;

use playlike_chess::DEEPEST_ANALYSIS;
use playlike_core::stored::{Format, StoredError};
use serde::Deserialize;

use super::Settings;
use super::seal::{Seal, sealed};
use crate::ReganError;

pub const FORMAT: Format = Format { name: "playlike-analysis", version: 2 };

pub struct Header {
    pub settings: Settings,
    /// If so, each record after it must be too.
    pub is_sealed: bool,
}

impl Header {
    pub fn line(settings: &Settings) -> String {
        sealed(&FORMAT.to_json_line(settings))
    }

    pub fn parse(line: &[u8], path: &Path) -> Result<Self, ReganError> {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        let damaged = |problem: &str| ReganError::DamagedHeader { path: path.into(), problem: problem.into() };
        let seal = Seal::of(line);
        let settings: Settings = match FORMAT.parse(line, path) {
            // A newer version may reckon its checksum in another way.
            Err(newer @ StoredError::Newer { .. }) if seal == Seal::Broken => {
                return Err(ReganError::NewerOrDamaged { newer, path: path.into() });
            }
            // One flipped bit cannot spoil both ends of the line, and either shows what kind of file this is.
            Err(StoredError::Unreadable { detail, .. }) if seal != Seal::Missing || begins_as_header(line) => {
                return Err(damaged(&detail));
            }
            parsed => parsed?,
        };
        // Only version 1 goes without, and a checksum that is there is checked whatever the version says.
        seal.check(version_of(line) != Some(1)).map_err(damaged)?;
        if !line.ends_with(b"\n") {
            return Err(damaged("it is cut short"));
        }
        if !(1..=DEEPEST_ANALYSIS).contains(&settings.depth) {
            return Err(damaged(&format!("no analysis has depth {}", settings.depth)));
        }
        Ok(Self { settings, is_sealed: seal == Seal::Sound })
    }
}

fn begins_as_header(line: &[u8]) -> bool {
    line.starts_with(format!("{{\"format\":\"{}\"", FORMAT.name).as_bytes())
}

fn version_of(line: &[u8]) -> Option<u32> {
    #[derive(Deserialize)]
    struct Versioned {
        format_version: u32,
    }
    serde_json::from_slice(line).ok().map(|Versioned { format_version }| format_version)
}
