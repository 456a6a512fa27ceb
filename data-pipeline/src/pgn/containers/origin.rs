//! Where some bytes lie in a file, and what their name says of them.

use std::path::{Path, PathBuf};

use super::budget::Limit;
use crate::DataError;
use crate::passed_over::Reason;

const PGN_ENDINGS: [&str; 4] = [".pgn", ".pgn.zst", ".pgn.gz", ".pgn.bz2"];
/// A download of several archives is often an archive itself.
const MAX_ARCHIVES: u8 = 2;
/// A web server may compress a file that was compressed already.
const MAX_COMPRESSIONS: u8 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// The user gave it, or it is named as PGN.
    Games,
    /// It lies in a folder or an archive, and must show that it holds games.
    Unknown,
}

impl Claim {
    /// Of a file in a folder or an archive. Fails for one that is ruled out by its name.
    pub fn of(path: &Path) -> Result<Self, Reason> {
        match path.file_name().unwrap_or_default().to_string_lossy().to_lowercase() {
            name if name.starts_with("._") => Err(Reason::AppleDouble),
            name if PGN_ENDINGS.iter().any(|ending| name.ends_with(ending)) => Ok(Self::Games),
            // It may quote a whole game, which no look at the content could tell from a file of one.
            name if name.split('.').next() == Some("readme") => Err(Reason::Readme),
            _ => Ok(Self::Unknown),
        }
    }
}

#[derive(Clone)]
pub struct Origin {
    /// The file's path, and then the names of members, as if archives were folders.
    pub name: PathBuf,
    pub claim: Claim,
    archives: u8,
    /// Since the innermost archive.
    compressions: u8,
}

impl Origin {
    pub fn of_file(path: &Path, claim: Claim) -> Self {
        Self { name: path.into(), claim, archives: 0, compressions: 0 }
    }

    pub fn claiming(self, claim: Claim) -> Self {
        Self { claim, ..self }
    }

    pub fn is_member(&self) -> bool {
        self.archives > 0
    }

    /// Whether the bytes are the file's own.
    pub fn is_outermost(&self) -> bool {
        self.archives == 0 && self.compressions == 0
    }

    pub fn decompressed(&self) -> Result<Self, DataError> {
        Limit::Nesting.require(self.compressions < MAX_COMPRESSIONS, self.name.display())?;
        Ok(Self { compressions: self.compressions + 1, ..self.clone() })
    }

    pub fn member(&self, name: &str) -> Result<Self, DataError> {
        Limit::Nesting.require(self.archives < MAX_ARCHIVES, self.name.display())?;
        // Not `join`, which would drop the archive's name before one that begins with a slash.
        let name = format!("{}/{name}", self.name.display()).into();
        Ok(Self { name, claim: Claim::Unknown, archives: self.archives + 1, compressions: 0 })
    }
}
