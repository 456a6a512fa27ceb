//! A download in progress: `NAME.part`, which outlives the process so that it can be resumed.

use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use fs_err::{File, OpenOptions};
use playlike_core::lock::{Lock, holds_something};

use crate::FetchError;

pub struct Partial<'a> {
    lock: &'a Lock,
    path: PathBuf,
    /// Opened when there is something to write, so that a refused request leaves no file.
    file: Option<File>,
}

impl<'a> Partial<'a> {
    pub fn of(lock: &'a Lock) -> Self {
        Self { lock, path: lock.guarded().with_added_extension("part"), file: None }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn len(&self) -> u64 {
        self.path.metadata().map_or(0, |file| file.len())
    }

    /// Not in append mode, in which Windows does not let a file be shortened.
    fn file(&mut self) -> io::Result<&mut File> {
        let open = || OpenOptions::new().write(true).create(true).truncate(false).open(&self.path);
        let file = self.file.take().map_or_else(open, Ok)?;
        Ok(self.file.insert(file))
    }

    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        let file = self.file()?;
        file.seek(SeekFrom::End(0))?;
        file.write_all(bytes)
    }

    pub fn truncate(&mut self, length: u64) -> io::Result<()> {
        self.file()?.set_len(length)
    }

    pub fn discard(&mut self) -> io::Result<()> {
        // Windows may keep the name of an open file, and so refuse to make it again.
        self.file = None;
        match fs_err::remove_file(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            outcome => outcome,
        }
    }

    pub fn commit(mut self) -> Result<(), FetchError> {
        self.file()?.sync_all()?;
        self.file = None;
        match self.lock.guarded() {
            taken if holds_something(taken) => Err(FetchError::in_the_way(taken, "it appeared during the download")),
            free => Ok(fs_err::rename(&self.path, free)?),
        }
    }
}
