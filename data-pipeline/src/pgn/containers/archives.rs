//! The members of zip and tar archives, in stored order. No member is written to disk under its name.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Seek};

use tar::EntryType;
use zip::read::{ZipFile, read_zipfile_from_stream};
use zip::result::ZipError;
use zip::{SUPPORTED_COMPRESSION_METHODS, ZipArchive};

use super::budget::Limit;
use super::origin::{Claim, Origin};
use super::packing::TAR_BLOCK_BYTES;
use super::streams::unfinished;
use super::{Bytes, Stop, Unpacker};
use crate::DataError;
use crate::passed_over::Reason;
use crate::pgn::file_size;
use crate::summary::Truncated;

const MAX_SPOOL_BYTES: u64 = 16 << 30;
/// With long names and extended attributes, which are held in memory.
const MAX_TAR_HEADER_BYTES: u64 = 4 << 20;

impl Unpacker<'_, '_> {
    pub(super) fn zip(&mut self, bytes: &mut Bytes, origin: &Origin) -> Result<(), Stop> {
        // A zip's directory is at its end, so it cannot be read as a stream.
        let mut file = BufReader::new(match origin.is_outermost() && file_size(self.path).is_some() {
            true => fs_err::File::open(self.path)?.into(),
            false => spool(bytes, origin)?,
        });
        let Ok(archive) = ZipArchive::new(&mut file) else {
            file.rewind()?;
            return self.zip_without_directory(&mut unfinished(file), origin);
        };
        if archive.offset() > 0 {
            return Err(damaged(origin, "its directory is that of another zip, as when files are joined").into());
        }
        // The library keeps one member of each name, and would lose the others without a word.
        let (listed, directory) = (archive.len(), archive.central_directory_start());
        if entries_in_directory(archive.into_inner(), directory)? > listed {
            return Err(DataError::UnsupportedZip {
                path: origin.name.clone(),
                feature: "one name for two members".into(),
            }
            .into());
        }
        let mut archive = ZipArchive::new(&mut file).map_err(|problem| zip_problem(origin, problem))?;
        let sizes = (0..archive.len()).filter_map(|index| Some(archive.by_index_data(index).ok()?.size()));
        self.budget.require(sizes.fold(0, u64::saturating_add), &origin.name)?;
        self.budget.add_members(archive.len() as u64, &origin.name)?;
        for index in 0..archive.len() {
            let member = archive.by_index(index).map_err(|problem| zip_problem(origin, problem))?;
            self.zip_member(member, origin)?;
        }
        Ok(())
    }

    /// Of a download that broke off. Most zips give each member's size before it too.
    fn zip_without_directory(&mut self, bytes: &mut (impl Read + Send), origin: &Origin) -> Result<(), Stop> {
        let mut known_ends = self.remarks.early_ends.len();
        loop {
            match read_zipfile_from_stream(bytes) {
                Ok(Some(member)) => {
                    known_ends = self.remarks.early_ends.len();
                    self.budget.add_members(1, &origin.name)?;
                    self.zip_member(member, origin)?;
                }
                Ok(None) => break,
                Err(ZipError::Io(cause)) if cause.kind() == ErrorKind::UnexpectedEof && self.has_games => break,
                Err(_) => return Err(damaged(origin, "its end is missing").into()),
            }
        }
        self.archive_ends_early(origin, known_ends);
        Ok(())
    }

    fn zip_member(&mut self, mut member: ZipFile<impl Read + Send>, archive: &Origin) -> Result<(), Stop> {
        if !SUPPORTED_COMPRESSION_METHODS.contains(&member.compression()) {
            let feature = "another compression method than Deflate, Deflate64 or bzip2".into();
            return Err(DataError::UnsupportedZip { path: archive.name.clone(), feature }.into());
        }
        let name = member.name().unwrap_or_else(|_| String::from_utf8_lossy(member.name_raw())).into_owned();
        if member.is_dir() { Ok(()) } else { self.member(&mut member, archive.member(&name)?) }
    }

    pub(super) fn tar(&mut self, bytes: &mut Bytes, origin: &Origin) -> Result<(), Stop> {
        let mut bytes = unfinished(bytes);
        let (mut is_closed, mut known_ends) = (false, 0);
        let cause = loop {
            // An empty block closes an archive, but another may be joined to it.
            let Header { name, kind, size } = match tar_header(&mut bytes) {
                Ok(Some(header)) => header,
                Ok(None) => {
                    is_closed = true;
                    continue;
                }
                Err(cause) => break cause,
            };
            (is_closed, known_ends) = (false, self.remarks.early_ends.len());
            self.budget.add_members(1, &origin.name)?;
            // A pipe has yet to earn the budget for what follows.
            self.budget.require(file_size(self.path).map_or(0, |_| size), &origin.name)?;
            let mut content = bytes.by_ref().take(size);
            match kind {
                EntryType::Regular | EntryType::Continuous => self.member(&mut content, origin.member(&name)?)?,
                EntryType::Directory | EntryType::XGlobalHeader => {}
                _ => self.pass_over(Reason::NotAFile, &origin.member(&name)?),
            }
            let padding = size.wrapping_neg() % TAR_BLOCK_BYTES as u64;
            let rest = content.limit().saturating_add(padding);
            if let Err(cause) = io::copy(&mut bytes.by_ref().take(rest), &mut io::sink()) {
                break cause;
            }
        };
        if cause.kind() != ErrorKind::UnexpectedEof {
            return Err(damaged(origin, cause).into());
        }
        if !is_closed {
            self.archive_ends_early(origin, known_ends);
        }
        Ok(())
    }

    fn member(&mut self, bytes: &mut Bytes, origin: Origin) -> Result<(), Stop> {
        match Claim::of(&origin.name) {
            Ok(claim) => self.layer(bytes, &origin.claiming(claim))?,
            Err(reason) => self.pass_over(reason, &origin),
        }
        Ok(())
    }

    /// Unless the last member has noted it, with a line, since there were `known_ends`.
    fn archive_ends_early(&mut self, origin: &Origin, known_ends: usize) {
        if self.remarks.early_ends.len() == known_ends {
            self.end_early(Truncated::Archive, origin, 0);
        }
    }
}

fn entries_in_directory(file: &mut BufReader<File>, start: u64) -> io::Result<usize> {
    let (mut entry, mut count) = ([0; 46], 0);
    file.seek(io::SeekFrom::Start(start))?;
    while file.read_exact(&mut entry).is_ok() && entry.starts_with(b"PK\x01\x02") {
        // Its name, extra field and comment follow.
        file.seek_relative(
            entry[28..34].as_chunks().0.iter().map(|&length| i64::from(u16::from_le_bytes(length))).sum(),
        )?;
        count += 1;
    }
    Ok(count)
}

struct Header {
    name: String,
    kind: EntryType,
    /// Of the content that follows.
    size: u64,
}

/// Leaves `bytes` at the member's content. An entry of the `tar` crate could not be read on another thread.
fn tar_header(bytes: impl Read) -> io::Result<Option<Header>> {
    let mut archive = tar::Archive::new(bytes.take(MAX_TAR_HEADER_BYTES));
    let Some(entry) = archive.entries()?.next().transpose()? else { return Ok(None) };
    let kind = entry.header().entry_type();
    let size = if kind.is_gnu_sparse() { entry.header().entry_size()? } else { entry.size() };
    Ok(Some(Header { name: String::from_utf8_lossy(&entry.path_bytes()).into(), kind, size }))
}

/// A copy in the temporary folder, which goes when it is closed.
fn spool(bytes: &mut Bytes, origin: &Origin) -> Result<File, DataError> {
    let failure = |cause| DataError::NotSpooled { path: origin.name.clone(), cause };
    let mut file = tempfile::tempfile().map_err(failure)?;
    match io::copy(&mut bytes.take(MAX_SPOOL_BYTES + 1), &mut file) {
        Ok(size) => Limit::Spool.require(size <= MAX_SPOOL_BYTES, origin.name.display())?,
        // The copy then lacks its directory, and is read as far as it goes.
        Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => {}
        Err(cause) => return Err(failure(cause)),
    }
    Ok(file)
}

fn damaged(origin: &Origin, cause: impl ToString) -> DataError {
    DataError::DamagedArchive { path: origin.name.clone(), cause: cause.to_string() }
}

fn zip_problem(origin: &Origin, problem: ZipError) -> DataError {
    let feature = match problem {
        ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) | ZipError::InvalidPassword => "a password".into(),
        ZipError::UnsupportedArchive(feature) => format!("a rare feature ({feature})"),
        _ => return damaged(origin, problem),
    };
    DataError::UnsupportedZip { path: origin.name.clone(), feature }
}
