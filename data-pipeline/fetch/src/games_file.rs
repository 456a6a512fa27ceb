//! The PGN file of a player's games, which each fetch replaces.
//!
//! A hidden receipt beside it has its SHA-256, so that a file that the user has made or edited is never replaced.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use playlike_core::lock::{Lock, hidden_beside, holds_something};
use playlike_core::stored::{Checksum, Format, PendingFile};
use serde::{Deserialize, Serialize};

use crate::{FetchError, lock};

const FORMAT: Format = Format { name: "playlike-receipt", version: 1 };

#[derive(Serialize, Deserialize)]
struct Receipt {
    /// Of the file and of the one before it, since a command may be killed between writing this and that.
    sha256: Vec<String>,
}

/// What has the file's name now.
enum Occupant {
    Nothing,
    Fetched {
        sha256: String,
    },
    /// Likely from a playlike that wrote no receipts. It may lack games or have been edited, so it is
    /// neither built on nor thrown away.
    Unproven,
}

pub struct GamesFile {
    pub lock: Lock,
    looks_fetched: bool,
}

impl GamesFile {
    /// Fails at once if another file is in the way. `looks_fetched` speaks for one that has no receipt.
    pub fn claim(path: &Path, looks_fetched: bool) -> Result<Self, FetchError> {
        let file = Self { lock: lock(path)?, looks_fetched };
        file.occupant().and(Ok(file))
    }

    /// Copies `source` to `path`.
    pub fn install(source: &Path, path: &Path) -> Result<(), FetchError> {
        if path.is_file() && Checksum::of_file(path)? == Checksum::of_file(source)? {
            return Ok(());
        }
        let file = Self::claim(path, false)?;
        let mut draft = file.draft()?;
        io::copy(&mut fs_err::File::open(source)?, &mut draft)?;
        file.commit(draft)
    }

    fn path(&self) -> &Path {
        self.lock.guarded()
    }

    fn receipt(&self) -> PathBuf {
        hidden_beside(self.path(), "playlike-receipt")
    }

    fn aside(&self) -> PathBuf {
        self.path().with_added_extension("old")
    }

    fn occupant(&self) -> Result<Occupant, FetchError> {
        if !holds_something(self.path()) {
            return Ok(Occupant::Nothing);
        }
        let sha256 = self.path().is_file().then(|| Checksum::of_file(self.path())).transpose()?;
        match (sha256, FORMAT.read::<Receipt>(&self.receipt())) {
            (Some(sha256), Ok(receipt)) if receipt.sha256.contains(&sha256) => Ok(Occupant::Fetched { sha256 }),
            (Some(_), Ok(_)) => Err(FetchError::in_the_way(self.path(), "it is not as `fetch` left it")),
            (Some(_), Err(_)) if self.looks_fetched && !holds_something(&self.aside()) => Ok(Occupant::Unproven),
            _ => Err(FetchError::in_the_way(self.path(), "nothing shows that `fetch` wrote it")),
        }
    }

    /// The games from last time, if they can be built on.
    pub fn earlier(&self) -> Result<Option<&Path>, FetchError> {
        Ok(matches!(self.occupant()?, Occupant::Fetched { .. }).then(|| self.path()))
    }

    pub fn draft(&self) -> io::Result<Draft> {
        Ok(Draft { file: PendingFile::create(self.path())?, checksum: Checksum::default() })
    }

    pub fn commit(&self, Draft { file, checksum }: Draft) -> Result<(), FetchError> {
        let mut receipt = Receipt { sha256: vec![checksum.hex()] };
        // Asked again, since a download leaves hours in which to edit the file.
        match self.occupant()? {
            Occupant::Nothing => {}
            Occupant::Fetched { sha256 } => receipt.sha256.push(sha256),
            Occupant::Unproven => {
                fs_err::rename(self.path(), self.aside())?;
                tracing::warn!("the games were fetched afresh, and the earlier file is now {}", self.aside().display());
            }
        }
        FORMAT.write(&self.receipt(), &receipt)?;
        Ok(file.commit()?)
    }
}

/// The next contents of the file.
pub struct Draft {
    file: PendingFile,
    checksum: Checksum,
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).inspect(|&count| self.checksum.update(&bytes[..count]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
