//! From a path to bytes, which are counted as they are read.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use playlike_core::progress::{Progress, Task, Unit};
use playlike_core::stored::Checksum;

pub(crate) fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// `None` for a stream.
pub fn file_size(path: &Path) -> Option<u64> {
    path.metadata().ok().filter(|file| file.is_file() && !is_stdin(path)).map(|file| file.len())
}

pub fn reading_task(files: &[PathBuf], progress: &dyn Progress) -> Box<dyn Task> {
    progress.start("reading games", Unit::Bytes, 0, files.iter().map(|file| file_size(file)).sum())
}

/// A file that reports progress and works out its checksum as it is read.
pub struct Tallied<'a> {
    file: Box<dyn Read + Send>,
    bytes: u64,
    checksum: Checksum,
    task: &'a dyn Task,
}

impl<'a> Tallied<'a> {
    pub fn open(path: &Path, task: &'a dyn Task) -> io::Result<Self> {
        let file: Box<dyn Read + Send> = match is_stdin(path) {
            true => Box::new(io::stdin()),
            false => Box::new(fs_err::File::open(path)?),
        };
        Ok(Self { file, bytes: 0, checksum: Checksum::default(), task })
    }

    /// The length and the SHA-256 of what was read.
    pub fn finish(self) -> (u64, String) {
        (self.bytes, self.checksum.hex())
    }
}

impl Read for Tallied<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.checksum.update(&buffer[..count]);
        self.bytes += count as u64;
        self.task.advance(count as u64);
        Ok(count)
    }
}
