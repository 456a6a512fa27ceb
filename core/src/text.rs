//! Bytes to text, the same way for every file that a user brings.

use std::fmt;
use std::io::{self, Read};
use std::path::Path;
use std::str::FromStr;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{Deserialize, Serialize};

/// Far above any config or list of names, and far below a file of games given by mistake.
const MAX_SMALL_FILE_BYTES: u64 = 16 << 20;

/// How files of games, or books, are decoded, where it is not as UTF-8. It goes by the labels that browsers know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct TextEncoding(&'static Encoding);

impl FromStr for TextEncoding {
    type Err = String;

    fn from_str(label: &str) -> Result<Self, String> {
        Encoding::for_label_no_replacement(label.as_bytes()).map(Self).ok_or(format!(
            "{label:?} is not a known encoding; give a label such as windows-1252 (Western European), \
             windows-1250 (Central European), windows-1251 (Cyrillic), gbk or utf-16le"
        ))
    }
}

impl fmt::Display for TextEncoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name())
    }
}

impl TryFrom<String> for TextEncoding {
    type Error = String;

    fn try_from(label: String) -> Result<Self, String> {
        label.parse()
    }
}

impl From<TextEncoding> for String {
    fn from(encoding: TextEncoding) -> Self {
        encoding.to_string()
    }
}

/// What a byte-order mark says, or else `encoding`, or else UTF-8. A stray byte becomes U+FFFD.
pub fn decoded<R: Read>(bytes: R, encoding: Option<TextEncoding>) -> impl Read {
    let encoding = encoding.map_or(encoding_rs::UTF_8, |TextEncoding(encoding)| encoding);
    DecodeReaderBytesBuilder::new().encoding(Some(encoding)).bom_override(true).build(bytes)
}

/// The whole of a small file.
pub fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    fs_err::File::open(path)?.take(MAX_SMALL_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_SMALL_FILE_BYTES {
        return Err(io::Error::other(format!("{} is over {} MiB", path.display(), MAX_SMALL_FILE_BYTES >> 20)));
    }
    io::read_to_string(decoded(&bytes[..], None))
}

/// Spells out what a terminal would obey: control characters but the line end, and changes of the
/// writing direction. All output passes through here, since any of it may quote a user's file.
pub fn printable(text: &str) -> String {
    let is_obeyed = |character: char| {
        character.is_control() && character != '\n'
            || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.chars().fold(String::with_capacity(text.len()), |mut safe, character| {
        if is_obeyed(character) {
            safe.extend(character.escape_default())
        } else {
            safe.push(character)
        }
        safe
    })
}
