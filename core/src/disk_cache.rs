//! Numbers that were costly to work out, kept in a folder by key.
//!
//! Each process appends to a file of its own, so that several can share the folder without a lock. A record is its
//! key's hash, its length, a checksum, and the numbers. One that is torn or damaged counts as missing.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use xxhash_rust::xxh3::{xxh3_64_with_seed, xxh3_128};

use crate::home;

/// Each command that works something out adds a file, and all of them are held open.
const FILES_AT_HOME: usize = 50;
const ENDING: &str = ".floats";
const HEADER_BYTES: usize = 16 + 4 + 8;

pub struct DiskCache(Mutex<Files>);

struct Files {
    folder: PathBuf,
    all: Vec<File>,
    /// Whether the last of them is this process's own.
    is_appending: bool,
    has_failed: bool,
    index: HashMap<u128, Place>,
}

#[derive(Clone, Copy)]
struct Place {
    file: usize,
    /// Of the checksum.
    offset: u64,
    bytes: u32,
}

impl DiskCache {
    pub fn open(folder: &Path) -> io::Result<Self> {
        fs_err::create_dir_all(folder)?;
        let (all, index) = Default::default();
        let mut files = Files { folder: folder.into(), all, is_appending: false, has_failed: false, index };
        for entry in fs_err::read_dir(folder)? {
            let path = entry?.path();
            if path.to_string_lossy().ends_with(ENDING) {
                files.add(fs_err::File::open(path)?.into())?;
            }
        }
        Ok(Self(Mutex::new(files)))
    }

    /// One of the caches in `kind`, in playlike's home folder. `source` must name all that its numbers depend on beside
    /// their keys. If it cannot be opened, that costs a warning.
    pub fn at_home(kind: &str, source: &str) -> Option<Self> {
        let name = format!("{:032x}", xxh3_128(source.as_bytes()));
        let cache = home().and_then(|home| Self::open_latest(&home.join(kind).join(name), FILES_AT_HOME));
        cache.inspect_err(|problem| tracing::warn!("{kind} are not cached ({problem})")).ok()
    }

    /// As [`Self::open`], after removing all but the latest so many files, so that the folder stays bounded.
    fn open_latest(folder: &Path, files: usize) -> io::Result<Self> {
        let entries = fs_err::read_dir(folder).into_iter().flatten().flatten();
        let dated = entries.filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())));
        let mut own = Vec::from_iter(dated.filter(|(_, path)| path.to_string_lossy().ends_with(ENDING)));
        own.sort();
        for (_, path) in own.iter().rev().skip(files) {
            // Another process may have removed it, or have it open.
            fs_err::remove_file(path).ok();
        }
        Self::open(folder)
    }

    pub fn get(&self, key: &[u8]) -> Option<Vec<f32>> {
        let (key, files) = (xxh3_128(key), self.files());
        let Place { file, offset, bytes } = *files.index.get(&key)?;
        let (mut file, mut record) = (&files.all[file], vec![0; 8 + bytes as usize]);
        file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut record)).ok()?;
        let (&checksum, numbers) = record.split_first_chunk()?;
        (u64::from_le_bytes(checksum) == xxh3_64_with_seed(numbers, key as u64))
            .then(|| numbers.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
    }

    /// A full disk costs a warning, and not the work that the cache serves.
    pub fn put(&self, key: &[u8], values: &[f32]) {
        let mut files = self.files();
        if !files.has_failed
            && let Err(error) = files.append(xxh3_128(key), values)
        {
            tracing::warn!("nothing more is cached in {} ({error})", files.folder.display());
            files.has_failed = true;
        }
    }

    fn files(&self) -> MutexGuard<'_, Files> {
        self.0.lock().expect("the cache's users do not panic")
    }
}

impl Files {
    fn add(&mut self, file: File) -> io::Result<()> {
        let (length, mut reader) = (file.metadata()?.len(), BufReader::new(&file));
        let (mut offset, mut key, mut bytes) = (0, [0; 16], [0; 4]);
        while reader.read_exact(&mut key).and_then(|()| reader.read_exact(&mut bytes)).is_ok() {
            let place = Place { file: self.all.len(), offset: offset + 20, bytes: u32::from_le_bytes(bytes) };
            offset += HEADER_BYTES as u64 + u64::from(place.bytes);
            if offset > length {
                break;
            }
            self.index.insert(u128::from_le_bytes(key), place);
            reader.seek_relative(8 + i64::from(place.bytes))?;
        }
        self.all.push(file);
        Ok(())
    }

    fn append(&mut self, key: u128, values: &[f32]) -> io::Result<()> {
        if !self.is_appending {
            let create = |path: &Path| File::create_new(path);
            self.all.push(tempfile::Builder::new().prefix("").suffix(ENDING).make_in(&self.folder, create)?.keep()?.0);
            self.is_appending = true;
        }
        let numbers = Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes()));
        let (bytes, checksum) = (numbers.len() as u32, xxh3_64_with_seed(&numbers, key as u64));
        let (last, mut file) = (self.all.len() - 1, &self.all[self.all.len() - 1]);
        let offset = file.seek(SeekFrom::End(0))? + 20;
        file.write_all(&[&key.to_le_bytes()[..], &bytes.to_le_bytes(), &checksum.to_le_bytes(), &numbers].concat())?;
        self.index.insert(key, Place { file: last, offset, bytes });
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_latest_files_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        for key in 0..4_u8 {
            DiskCache::open(folder.path()).unwrap().put(&[key], &[1.0]);
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        let cache = DiskCache::open_latest(folder.path(), 2).unwrap();
        assert_eq!([0, 1, 2, 3].map(|key| cache.get(&[key]).is_some()), [false, false, true, true]);
    }

    #[test]
    fn a_damaged_or_torn_record_is_missing_and_never_wrong() {
        let records = [(&b"a"[..], vec![1.0, -2.5]), (b"b", vec![]), (b"c", vec![7.0; 5])];
        let folder = tempfile::tempdir().unwrap();
        let cache = DiskCache::open(folder.path()).unwrap();
        records.iter().for_each(|(key, values)| cache.put(key, values));
        let path = folder.path().read_dir().unwrap().next().unwrap().unwrap().path();
        let found = |bytes: &[u8]| {
            std::fs::write(&path, bytes).unwrap();
            let cache = DiskCache::open(folder.path()).unwrap();
            let present = records.iter().filter_map(|(key, values)| Some((cache.get(key)?, values)));
            present.inspect(|(found, values)| assert_eq!(found, *values)).count()
        };
        let whole = std::fs::read(&path).unwrap();
        assert_eq!((found(&whole), found(&whole[..whole.len() - 1])), (3, 2));
        for place in 0..whole.len() {
            let mut damaged = whole.clone();
            damaged[place] ^= 0x10;
            assert!(found(&damaged) < 3 && found(&whole[..place]) < 3);
        }
    }
}
