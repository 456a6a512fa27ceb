//! The checksum that ends a line of JSON: a last member `"crc32c"`, of all bytes before it.

const OPENING: &str = ",\"crc32c\":\"";
const CLOSING: &str = "\"}";
const LENGTH: usize = OPENING.len() + 8 + CLOSING.len();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Seal {
    Sound,
    Broken,
    Missing,
}

impl Seal {
    pub fn of(line: &[u8]) -> Self {
        match line.trim_ascii_end().split_last_chunk::<LENGTH>() {
            Some((content, found)) if found == seal_for(content).as_bytes() => Self::Sound,
            Some((_, found)) if found.starts_with(OPENING.as_bytes()) => Self::Broken,
            _ => Self::Missing,
        }
    }

    pub fn check(self, is_required: bool) -> Result<(), &'static str> {
        match self {
            Self::Broken => Err("its checksum is wrong"),
            Self::Missing if is_required => Err("it has no checksum"),
            Self::Sound | Self::Missing => Ok(()),
        }
    }
}

/// A whole line, from a JSON object that has at least one member.
pub fn sealed(object: &str) -> String {
    let content = object.strip_suffix('}').expect("it is an object");
    format!("{content}{}\n", seal_for(content.as_bytes()))
}

fn seal_for(content: &[u8]) -> String {
    format!("{OPENING}{:08x}{CLOSING}", crc32c::crc32c(content))
}
