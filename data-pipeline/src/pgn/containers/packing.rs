//! How bytes are packed, by the first of them.

use std::io::BufRead;

use super::Bytes;
use crate::pgn::frames::Frames;

pub const TAR_BLOCK_BYTES: usize = 512;

pub enum Packing {
    Plain,
    Compressed(Compression),
    Zip,
    Tar,
    /// The `._` file in which macOS keeps another's attributes.
    AppleDouble,
    /// With the command that unpacks it to a pipe.
    Foreign {
        kind: &'static str,
        command: &'static str,
    },
}

pub enum Compression {
    Zstd,
    Gzip,
    Bzip2,
}

impl Packing {
    pub const TOLD_BY_BYTES: usize = TAR_BLOCK_BYTES;

    pub fn of(start: &[u8]) -> Self {
        let foreign = |kind, command| Self::Foreign { kind, command };
        match start {
            // First, since it begins with a member's name, which may be anything.
            _ if is_tar_header(start) => Self::Tar,
            // The second form is a skippable frame, which is how Lichess's archives begin.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Compressed(Compression::Zstd),
            [0x1f, 0x8b, ..] => Self::Compressed(Compression::Gzip),
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Self::Compressed(Compression::Bzip2),
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] | [b'P', b'K', 7, 8, ..] => Self::Zip,
            [0, 5, 0x16, 7, ..] => Self::AppleDouble,
            [0xfd, b'7', b'z', b'X', ..] => foreign("xz", "xz -dc"),
            [b'7', b'z', 0xbc, 0xaf, ..] => foreign("7z", "7z x -so"),
            [b'R', b'a', b'r', b'!', ..] => foreign("rar", "unrar p -inul"),
            [0x04, 0x22, 0x4d, 0x18, ..] => foreign("lz4", "lz4 -dc"),
            _ => Self::Plain,
        }
    }
}

/// By its checksum, since the oldest kind has no magic number.
fn is_tar_header(block: &[u8]) -> bool {
    let mut header = tar::Header::new_old();
    let Ok(block) = block.try_into() else { return false };
    *header.as_mut_bytes() = block;
    let stated = header.cksum();
    header.set_cksum();
    stated.is_ok_and(|stated| header.cksum().is_ok_and(|actual| actual == stated))
}

impl Compression {
    pub fn decoder<'a>(self, stream: impl BufRead + Send + 'a) -> Box<Bytes<'a>> {
        match self {
            Self::Zstd => Box::new(Frames::new(stream)),
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(stream)),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(stream)),
        }
    }
}
