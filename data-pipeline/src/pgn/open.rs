//! From a path to text: decompression and decoding, streamed.

use std::io::{self, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use playlike_encoding::stored::Checksum;

use super::frames::Frames;
use crate::DataError;
use crate::progress::{Progress, Task, Unit};
use crate::source::is_stdin;
use crate::text::decoded;

const BUFFER_BYTES: usize = 256 << 10;

/// `None` for a stream.
pub fn file_size(path: &Path) -> Option<u64> {
    path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len())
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

/// The file as UTF-8. Compression is told by the first bytes, since a pipe has no name.
pub fn text<'a>(mut file: impl Read + Send + 'a, path: &Path) -> Result<impl Read + Send + 'a, DataError> {
    let mut magic = Vec::new();
    file.by_ref().take(4).read_to_end(&mut magic)?;
    let stream = BufReader::with_capacity(BUFFER_BYTES, Cursor::new(magic.clone()).chain(file));
    let packed = |kind, command| Err(DataError::OtherArchive { path: path.into(), kind, command });
    let bytes: Box<dyn Read + Send> = match magic[..] {
        // The second form is a skippable frame, which is how Lichess's archives begin.
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => Box::new(Frames::new(stream)),
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(stream)),
        [b'B', b'Z', b'h', b'1'..=b'9'] => Box::new(bzip2::bufread::MultiBzDecoder::new(stream)),
        [b'P', b'K', 3, 4] => return packed("zip", "unzip -p"),
        [0xfd, b'7', b'z', b'X'] => return packed("xz", "xz -dc"),
        [b'7', b'z', 0xbc, 0xaf] => return packed("7z", "7z x -so"),
        [b'R', b'a', b'r', b'!'] => return packed("rar", "unrar p -inul"),
        _ => Box::new(stream),
    };
    Ok(decoded(bytes))
}
