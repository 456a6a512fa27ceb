//! Getting one file whose SHA-256 is known: by a download that can be resumed, or from a folder.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use playlike_core::lock::{Lock, holds_something};
use playlike_core::progress::Unit;
use playlike_core::stored::{Checksum, PendingFile};

use crate::client::{Failure, Reply, body, header};
use crate::partial::Partial;
use crate::{FetchError, Fetcher, lock};

const BUFFER_BYTES: usize = 256 << 10;

impl Fetcher<'_> {
    /// Does nothing if the folder has the right file already.
    pub(crate) fn file(&self, name: &str, url: &str, sha256: &str) -> Result<PathBuf, FetchError> {
        let path = self.folder.join(name);
        if let Some(lock) = self.lock_if_missing(&path, || Ok(sha256.into()))? {
            match &self.from {
                Some(folder) => self.copy(&file_in(folder, name)?, &lock, Some(sha256))?,
                None => self.download(&lock, url, sha256)?,
            }
        }
        Ok(path)
    }

    /// Takes a file from `folder` on trust.
    pub(crate) fn unchecked_file(&self, folder: &Path, name: &str) -> Result<PathBuf, FetchError> {
        let (source, path) = (file_in(folder, name)?, self.folder.join(name));
        if let Some(lock) = self.lock_if_missing(&path, || self.checksum(&source, &mut io::sink()))? {
            self.copy(&source, &lock, None)?;
        }
        Ok(path)
    }

    /// `None` if the right file is there. Any other is refused: it may be a network that the user has trained further.
    fn lock_if_missing(
        &self,
        path: &Path,
        sha256: impl FnOnce() -> io::Result<String>,
    ) -> Result<Option<Lock>, FetchError> {
        // A folder that has the file need not be writable.
        let lock = (!holds_something(path)).then(|| lock(path)).transpose()?;
        // Asked again, as the lock's last holder may have just finished.
        if !holds_something(path) {
            return Ok(lock);
        }
        match path.is_file() && self.checksum(path, &mut io::sink())? == sha256()? {
            true => Ok(None),
            false => Err(FetchError::in_the_way(path, "it has another SHA-256, so it is another file or damaged")),
        }
    }

    fn copy(&self, source: &Path, lock: &Lock, sha256: Option<&str>) -> Result<(), FetchError> {
        let mut copy = PendingFile::create(lock.guarded())?;
        let found = self.checksum(source, &mut copy)?;
        sha256.map_or(Ok(()), |expected| require_equal(source.display().to_string(), found, expected))?;
        Ok(copy.commit()?)
    }

    fn download(&self, lock: &Lock, url: &str, sha256: &str) -> Result<(), FetchError> {
        let mut partial = Partial::of(lock);
        let mut is_resumed = partial.len() > 0;
        loop {
            let mut furthest = 0;
            self.client.persist(url, || self.receive(url, &mut partial, &mut furthest))?;
            let Err(mismatch) = require_equal(url.into(), self.checksum(partial.path(), &mut io::sink())?, sha256)
            else {
                return partial.commit();
            };
            partial.discard()?;
            if !std::mem::take(&mut is_resumed) {
                return Err(mismatch);
            }
            tracing::warn!(
                "the part of {} that was fetched earlier is wrong; starting afresh",
                lock.guarded().display()
            );
        }
    }

    /// One attempt at the rest of the file. `furthest` is the most that any attempt has had.
    fn receive(&self, url: &str, partial: &mut Partial, furthest: &mut u64) -> Result<(), Failure> {
        let length = partial.len();
        let range = Vec::from_iter((length > 0).then(|| ("Range", format!("bytes={length}-"))));
        let reply = self.client.get(url, &range)?;
        if reply.status() == 416 && length > 0 {
            // Nothing is left to send. The checksum tells whether that is because the file is whole.
            return Ok(());
        }
        self.append_reply(reply, url, partial, furthest)
    }

    /// A reply with the whole file replaces the part.
    pub(crate) fn append_reply(
        &self,
        reply: Reply,
        url: &str,
        partial: &mut Partial,
        furthest: &mut u64,
    ) -> Result<(), Failure> {
        let (mut length, status, to_come) = (partial.len(), reply.status().as_u16(), reply.body().content_length());
        let range = header(&reply, "Content-Range").filter(|_| status == 206).unwrap_or_default();
        let goes_on = range.starts_with(&format!("bytes {length}-"));
        let whole = range.rsplit_once('/').and_then(|(_, bytes)| bytes.parse::<u64>().ok());
        let mut body = body(reply, url, "the file")?;
        if !goes_on {
            partial.truncate(0)?;
            length = 0;
            if status == 206 {
                return Err(Failure::broken("the server sent another range than was asked for"));
            }
        }
        let label = format!("fetching {}", file_name(&partial.path().with_extension("")));
        let task = self.progress.start(&label, Unit::Bytes, length, to_come.map(|bytes| bytes.saturating_add(length)));
        let mut buffer = vec![0; BUFFER_BYTES];
        while let count @ 1.. = body.read(&mut buffer).map_err(Failure::broken)? {
            partial.append(&buffer[..count])?;
            task.advance(count as u64);
            length += count as u64;
            if length > *furthest {
                *furthest = length;
                self.client.note_gain();
            }
        }
        // A server may send less than the range that was asked for.
        match whole.is_some_and(|whole| length < whole) {
            true => Err(Failure::broken("the server sent only a part of the rest")),
            false => Ok(()),
        }
    }

    /// Also writes the file to `copy`.
    fn checksum(&self, path: &Path, copy: &mut impl io::Write) -> io::Result<String> {
        let (mut file, mut checksum, mut buffer) =
            (fs_err::File::open(path)?, Checksum::default(), vec![0; BUFFER_BYTES]);
        let task =
            self.progress.start(&format!("checking {}", file_name(path)), Unit::Bytes, 0, Some(file.metadata()?.len()));
        while let count @ 1.. = file.read(&mut buffer)? {
            checksum.update(&buffer[..count]);
            copy.write_all(&buffer[..count])?;
            task.advance(count as u64);
        }
        Ok(checksum.hex())
    }
}

/// A file that `--from` is to supply.
pub fn file_in(folder: &Path, name: &str) -> Result<PathBuf, FetchError> {
    let path = folder.join(name);
    if path.is_file() { Ok(path) } else { Err(FetchError::NotInFolder(path)) }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}

fn require_equal(origin: String, found: String, expected: &str) -> Result<(), FetchError> {
    if found == expected { Ok(()) } else { Err(FetchError::Checksum { origin, found, expected: expected.into() }) }
}
