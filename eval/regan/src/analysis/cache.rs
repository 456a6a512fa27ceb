//! The file of an analysis: a header, then a line of JSON for each search, only ever appended to.
//!
//! Memory holds where each line is, and a record is read when it is needed.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::TryLockError;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use fs_err::{File, OpenOptions};
use playlike_encoding::stored::{Format, write_whole};
use serde::Deserialize;

use super::Settings;
use super::record::Record;
use crate::ReganError;

const FORMAT: Format = Format { name: "playlike-analysis", version: 1 };
/// Four times a record of 218 moves at the deepest depth.
const LONGEST_LINE: u64 = 1 << 20;

#[derive(Clone, Copy)]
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
    reader: Mutex<File>,
    /// Locked, while other writers are shut out for good.
    held: Option<File>,
    /// The last whole line. What follows it was torn by an interruption, or is being written.
    last: Place,
}

impl Cache {
    pub fn create(path: &Path, settings: &Settings) -> Result<Self, ReganError> {
        write_whole(path, (FORMAT.to_json_line(settings) + "\n").as_bytes())?;
        Self::open(path)
    }

    pub fn open(path: &Path) -> Result<Self, ReganError> {
        let (file, mut header) = (File::open(path)?, Vec::new());
        let length = BufReader::new(&file).take(LONGEST_LINE).read_until(b'\n', &mut header)?;
        let settings: Settings = FORMAT.parse(header.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&header), path)?;
        if !header.ends_with(b"\n") || !(1..=super::DEEPEST).contains(&settings.depth) {
            return Err(FORMAT.unreadable(path, "its first line is not a whole header").into());
        }
        let last = Place { line: 1, offset: 0, length };
        let mut cache = Self {
            path: path.into(),
            settings,
            underlying: None,
            places: HashMap::new(),
            reader: Mutex::new(file),
            held: None,
            last,
        };
        cache.read_on()?;
        Ok(cache)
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
        #[derive(Deserialize)]
        struct Keyed<'a> {
            #[serde(borrow)]
            key: Cow<'a, str>,
        }
        let (mut lines, mut line) = (BufReader::with_capacity(1 << 20, File::open(&self.path)?), Vec::new());
        lines.seek(SeekFrom::Start(self.end()))?;
        loop {
            line.clear();
            let length = lines.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)?;
            if !line.ends_with(b"\n") && (length as u64) < LONGEST_LINE {
                return Ok(());
            }
            let place = self.note_line(length);
            match serde_json::from_slice::<Keyed>(&line) {
                Ok(Keyed { key }) => drop(self.places.entry(key.into_owned()).or_insert(place)),
                Err(_) if line.trim_ascii().is_empty() => {}
                // Files that were joined with `cat` have a header in the middle.
                Err(_) if FORMAT.parse::<Settings>(&line, &self.path).is_ok_and(|its| its == self.settings) => {}
                Err(problem) => return Err(self.damaged(place, problem)),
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
        let mut line = vec![0; place.length];
        {
            let mut reader = self.reader.lock().expect("reading does not panic");
            reader.seek(SeekFrom::Start(place.offset))?;
            reader.read_exact(&mut line)?;
        }
        let record = serde_json::from_slice(&line).map_err(|problem| self.damaged(place, problem))?;
        interpret(record).map(Some).map_err(|problem| self.damaged(place, problem))
    }

    fn locked(&self) -> Result<File, ReganError> {
        let file = OpenOptions::new().append(true).open(&self.path)?;
        match file.file().try_lock() {
            Err(TryLockError::WouldBlock) => Err(ReganError::Busy(self.path.clone())),
            _ => Ok(file),
        }
    }

    /// Shuts out other writers until this is dropped.
    pub fn hold(&mut self) -> Result<(), ReganError> {
        self.held = Some(self.locked()?);
        Ok(())
    }

    /// Whether the file is only a header, even now.
    pub fn is_blank(&self) -> bool {
        self.last.line == 1 && self.path.metadata().is_ok_and(|file| file.len() == self.end())
    }

    /// Shuts out other writers, and drops a torn last line.
    pub fn writer(&mut self) -> Result<Writer<'_>, ReganError> {
        let file = match &self.held {
            Some(held) => held.try_clone()?,
            None => self.locked()?,
        };
        self.read_on()?;
        file.set_len(self.end())?;
        Ok(Writer { cache: self, file })
    }
}

pub struct Writer<'a> {
    cache: &'a mut Cache,
    file: File,
}

impl Writer<'_> {
    /// Passes over a record that is there already.
    pub fn add(&mut self, record: Record) -> Result<(), ReganError> {
        if !self.cache.has(&record.key) {
            let line = serde_json::to_string(&record).expect("a record has no maps") + "\n";
            self.file.write_all(line.as_bytes())?;
            let place = self.cache.note_line(line.len());
            self.cache.places.insert(record.key, place);
        }
        Ok(())
    }

    /// Adds all of another analysis with the same settings, and returns once that is on the disk.
    pub fn take_in(&mut self, other: &Cache) -> Result<(), ReganError> {
        let mut keys = Vec::from_iter(other.places.iter());
        keys.sort_by_key(|(_, place)| place.line);
        for (key, _) in keys {
            other.read(key, Ok)?.map_or(Ok(()), |record| self.add(record))?;
        }
        Ok(self.file.sync_all()?)
    }
}
