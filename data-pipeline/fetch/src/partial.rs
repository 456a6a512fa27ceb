//! A download in progress: `NAME.part`, which outlives the process so that it can be resumed.

use std::fs::TryLockError;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::FetchError;

pub struct Partial {
    file: fs_err::File,
    destination: PathBuf,
}

impl Partial {
    pub fn open(destination: &Path) -> Result<Self, FetchError> {
        destination.parent().map_or(Ok(()), fs_err::create_dir_all)?;
        let file =
            fs_err::OpenOptions::new().create(true).append(true).open(destination.with_added_extension("part"))?;
        // Some cluster file systems have no locks, which must not stop the work.
        match file.file().try_lock() {
            Err(TryLockError::WouldBlock) => Err(FetchError::Busy(destination.into())),
            _ => Ok(Self { file, destination: destination.into() }),
        }
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    pub fn len(&self) -> io::Result<u64> {
        Ok(self.file.metadata()?.len())
    }

    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)
    }

    pub fn truncate(&mut self, length: u64) -> io::Result<()> {
        self.file.set_len(length)
    }

    pub fn commit(self) -> io::Result<PathBuf> {
        self.file.sync_all()?;
        fs_err::rename(self.path(), &self.destination)?;
        Ok(self.destination.clone())
    }
}

impl Drop for Partial {
    fn drop(&mut self) {
        if self.len().is_ok_and(|length| length == 0) {
            let _ = std::fs::remove_file(self.path());
        }
    }
}
