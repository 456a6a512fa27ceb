//! Writing to a path that a user has named, as a shell's `>` would: through links, into pipes and devices,
//! and to standard output for `-`. An ordinary file still appears whole or not at all.

use std::fs::Metadata;
use std::io::{self, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};

use crate::lock::behind_links;
use crate::stored::{PendingFile, folder_of};

pub struct OutputFile(Target);

enum Target {
    Stream(Box<dyn Write + Send>),
    Replaced(PendingFile),
    /// A file with several names, which a rename would part. It is written over once all is ready.
    Shared {
        ready: std::fs::File,
        path: PathBuf,
    },
}

pub fn is_stdout(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"].iter().any(|name| path == Path::new(name))
}

/// Whether what is written to `path` replaces nothing.
pub fn is_stream(path: &Path) -> bool {
    let is_descriptor =
        path == Path::new("/dev/stderr") || path.starts_with("/dev/fd") || path.starts_with("/proc/self/fd");
    is_stdout(path) || is_descriptor || path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir())
}

impl OutputFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        Ok(Self(if is_stdout(path) {
            Target::Stream(Box::new(io::stdout()))
        } else if is_stream(path) {
            Target::Stream(Box::new(fs_err::OpenOptions::new().append(true).open(path)?))
        } else if path.metadata().is_ok_and(|file| has_other_names(&file)) {
            Target::Shared { ready: tempfile::tempfile()?, path: path.into() }
        } else {
            Target::Replaced(PendingFile::create(&behind_links(path))?)
        }))
    }

    /// Fails if [`Self::create`] or [`Self::commit`] is bound to, and changes nothing.
    pub fn require_writable(path: &Path) -> io::Result<()> {
        let problem = |kind, problem: &str| io::Error::new(kind, format!("cannot write {}: {problem}", path.display()));
        let failed = |error: io::Error| problem(error.kind(), &format!("{error}; give another path"));
        if is_stream(path) {
            return Ok(());
        }
        if path.is_dir() || names_a_folder(path) {
            return Err(problem(ErrorKind::IsADirectory, "it is a folder; give a file's name"));
        }
        match std::fs::OpenOptions::new().write(true).open(path) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(failed(error)),
            Ok(file) if has_other_names(&file.metadata()?) => return Ok(()),
            _ => {}
        }
        let target = behind_links(path);
        let nearest_folder = target.ancestors().map(folder_of).find(|folder| folder.exists());
        tempfile::tempfile_in(nearest_folder.unwrap_or(Path::new("."))).map(drop).map_err(failed)
    }

    pub fn commit(self) -> io::Result<()> {
        match self.0 {
            Target::Stream(mut stream) => stream.flush(),
            Target::Replaced(file) => file.commit(),
            Target::Shared { mut ready, path } => {
                ready.rewind()?;
                io::copy(&mut ready, &mut fs_err::File::create(path)?).map(drop)
            }
        }
    }

    fn writer(&mut self) -> &mut dyn Write {
        match &mut self.0 {
            Target::Stream(stream) => stream,
            Target::Replaced(file) => file,
            Target::Shared { ready, .. } => ready,
        }
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}

pub fn write_output(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = OutputFile::create(path)?;
    file.write_all(bytes)?;
    file.commit()
}

/// By its spelling, whether or not there is one.
pub fn names_a_folder(path: &Path) -> bool {
    path.to_string_lossy().ends_with(std::path::is_separator)
}

#[cfg(unix)]
fn has_other_names(file: &Metadata) -> bool {
    file.is_file() && std::os::unix::fs::MetadataExt::nlink(file) > 1
}

/// The standard library cannot count them here.
#[cfg(not(unix))]
fn has_other_names(_: &Metadata) -> bool {
    false
}
