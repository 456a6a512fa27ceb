//! Bytes to text, the same way for every file that a user brings.

use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// Far above any config or list of names, and far below a file of games given by mistake.
const MAX_SMALL_FILE_BYTES: u64 = 16 << 20;

/// UTF-8, or what a byte-order mark says. A stray byte becomes U+FFFD.
pub(crate) fn decoded<R: Read>(bytes: R) -> impl Read {
    DecodeReaderBytesBuilder::new().encoding(Some(encoding_rs::UTF_8)).bom_override(true).build(bytes)
}

/// The whole of a small file.
pub fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    fs_err::File::open(path)?.take(MAX_SMALL_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_SMALL_FILE_BYTES {
        return Err(io::Error::other(format!("{} is over {} MiB", path.display(), MAX_SMALL_FILE_BYTES >> 20)));
    }
    io::read_to_string(decoded(&bytes[..]))
}
