//! Getting one file whose SHA-256 is known: by a download that can be resumed, or from a folder.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use playlike_data::progress::Unit;
use playlike_encoding::stored::{Checksum, PendingFile};

use crate::client::{Failure, body, header};
use crate::partial::Partial;
use crate::{FetchError, Fetcher};

const BUFFER_BYTES: usize = 256 << 10;

impl Fetcher<'_> {
    /// Does nothing if the folder has the right file already.
    pub(crate) fn file(&self, name: &str, url: &str, sha256: &str) -> Result<PathBuf, FetchError> {
        let path = self.folder.join(name);
        if path.is_file() {
            if self.checksum(&path, &mut io::sink())? == sha256 {
                return Ok(path);
            }
            tracing::warn!("{} does not match its checksum, and is fetched again", path.display());
        }
        match &self.from {
            Some(folder) => self.install(folder, name, Some(sha256)),
            None => self.download(&path, url, sha256),
        }
    }

    pub(crate) fn install(&self, folder: &Path, name: &str, sha256: Option<&str>) -> Result<PathBuf, FetchError> {
        let (source, path) = (folder.join(name), self.folder.join(name));
        if !source.is_file() {
            return Err(FetchError::NotInFolder(source));
        }
        let mut copy = PendingFile::create(&path)?;
        let found = self.checksum(&source, &mut copy)?;
        sha256.map_or(Ok(()), |expected| require_equal(source.display().to_string(), found, expected))?;
        copy.commit()?;
        Ok(path)
    }

    fn download(&self, path: &Path, url: &str, sha256: &str) -> Result<PathBuf, FetchError> {
        let mut partial = Partial::open(path)?;
        let mut is_resumed = partial.len()? > 0;
        loop {
            let mut furthest = 0;
            self.client.persist(url, || self.receive(url, &mut partial, &mut furthest))?;
            let Err(mismatch) = require_equal(url.into(), self.checksum(partial.path(), &mut io::sink())?, sha256)
            else {
                return Ok(partial.commit()?);
            };
            partial.truncate(0)?;
            if !std::mem::take(&mut is_resumed) {
                return Err(mismatch);
            }
            tracing::warn!("the part of {} that was fetched earlier is wrong; starting afresh", path.display());
        }
    }

    /// One attempt at the rest of the file. `furthest` is the most that any attempt has had.
    fn receive(&self, url: &str, partial: &mut Partial, furthest: &mut u64) -> Result<(), Failure> {
        let mut length = partial.len()?;
        let range = Vec::from_iter((length > 0).then(|| ("Range", format!("bytes={length}-"))));
        let reply = self.client.get(url, &range)?;
        let (status, to_come) = (reply.status().as_u16(), reply.body().content_length());
        if status == 416 && length > 0 {
            // Nothing is left to send. The checksum tells whether that is because the file is whole.
            return Ok(());
        }
        let goes_on =
            header(&reply, "Content-Range").is_some_and(|range| range.starts_with(&format!("bytes {length}-")));
        let mut body = body(reply, url, "the file")?;
        if status != 206 || !goes_on {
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
        Ok(())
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

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}

fn require_equal(origin: String, found: String, expected: &str) -> Result<(), FetchError> {
    if found == expected { Ok(()) } else { Err(FetchError::Checksum { origin, found, expected: expected.into() }) }
}
