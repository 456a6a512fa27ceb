//! The file of an analysis: a header, then a line of JSON for each search.
//!
//! Only the holder of the file's lock writes. The file is made when there is a record for it, and is then only
//! appended to, so a reader needs no lock, and a command that is refused leaves no header to bind the next.
//!
//! Memory holds where each line is, and a record is read when it is needed.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use fs_err::{File, OpenOptions};
use playlike_core::lock::{Lock, holds_something};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Settings;
use super::header::{FORMAT, Header};
use super::record::Record;
use super::seal::{Seal, sealed};
use crate::ReganError;

/// Four times a record of 218 moves at the deepest depth.
const LONGEST_LINE: u64 = 1 << 20;

#[derive(Clone, Copy, Default)]
struct Place {
    line: usize,
    offset: u64,
    length: usize,
}

pub struct Cache {
    pub path: PathBuf,
    pub settings: Settings,
    /// Another whose records count as this one's.
    pub underlying: Option<Box<Self>>,
    places: HashMap<String, Place>,
    /// Opened for the first record that is read.
    reader: Mutex<Option<File>>,
    /// The last whole line, or 0 if there is none. What follows it was torn by an interruption, or is being written.
    last: Place,
    /// Records of version 1 have no checksum.
    requires_seals: bool,
}

impl Cache {
    /// One that has no file yet.
    pub fn new(path: &Path, settings: Settings) -> Self {
        let (underlying, places, reader, last) = Default::default();
        Self { path: path.into(), settings, underlying, places, reader, last, requires_seals: true }
    }

    /// `None` if the file is missing or empty.
    pub fn open(path: &Path) -> Result<Option<Self>, ReganError> {
        if !holds_something(path) {
            return Ok(None);
        }
        if !path.is_file() {
            return Err(FORMAT.unreadable(path, "it is a folder, a pipe or a device").into());
        }
        let mut line = Vec::new();
        let length = BufReader::new(File::open(path)?).take(LONGEST_LINE).read_until(b'\n', &mut line)?;
        let Header { settings, is_sealed } = Header::parse(&line, path)?;
        let mut cache = Self { requires_seals: is_sealed, ..Self::new(path, settings) };
        cache.note_line(length);
        cache.read_on()?;
        Ok(Some(cache))
    }

    fn is_begun(&self) -> bool {
        self.last.line > 0
    }

    fn end(&self) -> u64 {
        self.last.offset + self.last.length as u64
    }

    fn note_line(&mut self, length: usize) -> Place {
        self.last = Place { line: self.last.line + 1, offset: self.end(), length };
        self.last
    }

    /// Takes in the whole lines that are not yet known.
    fn read_on(&mut self) -> Result<(), ReganError> {
        let (file, mut line) = (File::open(&self.path)?, Vec::new());
        if file.metadata()?.len() < self.end() {
            return Err(FORMAT.unreadable(&self.path, "it was shortened while it was in use").into());
        }
        let mut lines = BufReader::with_capacity(1 << 20, file);
        lines.seek(SeekFrom::Start(self.end()))?;
        loop {
            line.clear();
            let length = lines.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)?;
            if is_torn(&line) {
                return Ok(());
            }
            let place = self.note_line(length);
            match key_of(&line, self.requires_seals) {
                Ok(key) => drop(self.places.entry(key.into_owned()).or_insert(place)),
                Err(_) if line.trim_ascii().is_empty() => {}
                Err(problem) => match Header::parse(&line, &self.path) {
                    // Files that were joined with `cat` have a header in the middle.
                    Ok(header) if header.settings == self.settings => self.requires_seals = header.is_sealed,
                    Ok(header) => self.settings.require_same(&header.settings, &self.path)?,
                    Err(_) => return Err(self.damaged(place, problem)),
                },
            }
        }
    }

    fn damaged(&self, place: Place, problem: impl ToString) -> ReganError {
        ReganError::DamagedRecord { path: self.path.clone(), line: place.line, problem: problem.to_string() }
    }

    pub fn has(&self, key: &str) -> bool {
        self.places.contains_key(key) || self.underlying.as_ref().is_some_and(|other| other.has(key))
    }

    /// What `interpret` makes of the key's record, if there is one.
    pub fn read<T>(
        &self,
        key: &str,
        interpret: impl FnOnce(Record) -> Result<T, String>,
    ) -> Result<Option<T>, ReganError> {
        let Some(&place) = self.places.get(key) else {
            return self.underlying.as_ref().map_or(Ok(None), |other| other.read(key, interpret));
        };
        let line = self.line_at(place)?;
        // The file may have been opened days ago.
        Seal::of(&line).check(false).map_err(|problem| self.damaged(place, problem))?;
        let record = serde_json::from_slice(&line).map_err(|problem| self.damaged(place, problem))?;
        interpret(record).map(Some).map_err(|problem| self.damaged(place, problem))
    }

    fn line_at(&self, place: Place) -> io::Result<Vec<u8>> {
        let (mut reader, mut line) = (self.reader.lock().expect("reading does not panic"), vec![0; place.length]);
        let file = reader.take().map_or_else(|| File::open(&self.path), Ok)?;
        let file = reader.insert(file);
        file.seek(SeekFrom::Start(place.offset))?;
        file.read_exact(&mut line).and(Ok(line))
    }

    /// Catches up with what others have written before the lock was taken, and drops a torn last line.
    pub fn writer<'a>(&'a mut self, lock: &'a Lock) -> Result<Writer<'a>, ReganError> {
        if self.is_begun() {
            self.read_on()?;
        } else if let Some(begun) = Self::open(&self.path)? {
            self.settings.require_same(&begun.settings, &self.path)?;
            *self = Self { underlying: self.underlying.take(), ..begun };
        }
        // Not in append mode, in which Windows does not let a file be shortened.
        let file = OpenOptions::new().write(true).create(true).truncate(false).open(lock.guarded())?;
        file.set_len(self.end())?;
        Ok(Writer { cache: self, file })
    }
}

/// Whether this is as much of a last line as was written. A line whose line break is damaged has more than that.
fn is_torn(line: &[u8]) -> bool {
    let has_sound_line_in_it = matches!(line, [before @ .., last] if *last != b'\r' && Seal::of(before) == Seal::Sound);
    !line.ends_with(b"\n") && (line.len() as u64) < LONGEST_LINE && !has_sound_line_in_it
}

/// Fails if the record is damaged.
fn key_of(line: &[u8], requires_seal: bool) -> Result<Cow<'_, str>, String> {
    /// No other member is allowed, since it would be the checksum under a damaged name.
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Keyed<'a> {
        #[serde(borrow)]
        key: Cow<'a, str>,
        #[serde(rename = "depths")]
        _depths: IgnoredAny,
        crc32c: Option<IgnoredAny>,
    }
    let Keyed { key, crc32c, .. } = serde_json::from_slice(line).map_err(|problem| problem.to_string())?;
    Seal::of(line).check(requires_seal || crc32c.is_some())?;
    Ok(key)
}

pub struct Writer<'a> {
    cache: &'a mut Cache,
    file: File,
}

impl Writer<'_> {
    /// Passes over a record that is there already.
    pub fn add(&mut self, record: Record) -> Result<(), ReganError> {
        if self.cache.has(&record.key) {
            return Ok(());
        }
        if !self.cache.is_begun() {
            self.write(&Header::line(&self.cache.settings))?;
        }
        let place = self.write(&sealed(&serde_json::to_string(&record).expect("a record has no maps")))?;
        self.cache.places.insert(record.key, place);
        Ok(())
    }

    /// Writes over whatever a failed write has left.
    fn write(&mut self, line: &str) -> io::Result<Place> {
        self.file.seek(SeekFrom::Start(self.cache.end()))?;
        self.file.write_all(line.as_bytes())?;
        Ok(self.cache.note_line(line.len()))
    }

    /// Adds all of another analysis with the same settings, and returns once that is on the disk.
    /// The other is closed by then, and so can be removed on Windows too.
    pub fn take_in(&mut self, other: Cache) -> Result<(), ReganError> {
        let mut keys = Vec::from_iter(other.places.iter());
        keys.sort_by_key(|(_, place)| place.line);
        for (key, _) in keys {
            other.read(key, Ok)?.map_or(Ok(()), |record| self.add(record))?;
        }
        Ok(self.file.sync_all()?)
    }
}
