//! From a path to text: decompression and decoding, streamed.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use playlike_encoding::stored::Checksum;

use crate::progress::Task;
use crate::source::is_stdin;
use crate::text::decoded;

const BUFFER_BYTES: usize = 256 << 10;

/// The file's length, unless it is a stream.
pub fn size(path: &Path) -> Option<u64> {
    path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len())
}

/// A file that reports progress and works out its checksum as it is read.
pub struct Tallied<'a> {
    file: Box<dyn Read + Send>,
    checksum: Checksum,
    task: &'a dyn Task,
}

impl<'a> Tallied<'a> {
    pub fn open(path: &Path, task: &'a dyn Task) -> io::Result<Self> {
        let file: Box<dyn Read + Send> = match is_stdin(path) {
            true => Box::new(io::stdin()),
            false => Box::new(fs_err::File::open(path)?),
        };
        Ok(Self { file, checksum: Checksum::default(), task })
    }

    pub fn checksum(self) -> String {
        self.checksum.hex()
    }
}

impl Read for Tallied<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.checksum.update(&buffer[..count]);
        self.task.advance(count as u64);
        Ok(count)
    }
}

/// The file as UTF-8. Compression is told by the first bytes, since a pipe has no name.
pub fn text<'a>(mut file: impl Read + Send + 'a) -> io::Result<impl BufRead + Send + 'a> {
    let mut magic = Vec::new();
    file.by_ref().take(4).read_to_end(&mut magic)?;
    let stream = BufReader::with_capacity(BUFFER_BYTES, Cursor::new(magic.clone()).chain(file));
    let bytes: Box<dyn Read + Send> = match magic[..] {
        // The second form is a skippable frame, which is how Lichess's archives begin.
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => Box::new(zstd::Decoder::with_buffer(stream)?),
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(stream)),
        [b'B', b'Z', b'h', b'1'..=b'9'] => Box::new(bzip2::bufread::MultiBzDecoder::new(stream)),
        _ => Box::new(stream),
    };
    Ok(BufReader::with_capacity(BUFFER_BYTES, decoded(bytes)))
}
