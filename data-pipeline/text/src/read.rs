//! From one file to a book.

use std::io::{self, Read};
use std::path::Path;

use playlike_core::text::{TextEncoding, decoded};
use unicode_normalization::UnicodeNormalization;

use crate::{Book, BookError, gutenberg, paragraphs};

/// War and Peace has 3.
const MAX_MIB: u64 = 64;
/// How the formats begin that are made of letters too.
const FORMATS: [(&str, &str); 5] =
    [("%PDF-", "PDF"), ("{\\rtf", "RTF"), ("<!doctype html", "HTML"), ("<html", "HTML"), ("<?xml", "XML")];

pub fn read_book(path: &Path, encoding: Option<TextEncoding>) -> Result<Book, BookError> {
    let mut bytes = Vec::new();
    fs_err::File::open(path)?.take((MAX_MIB << 20) + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_MIB << 20 {
        return Err(BookError::TooLarge { path: path.into(), mib: MAX_MIB });
    }
    let text = io::read_to_string(decoded(&bytes[..], encoding))?
        .replace("\r\r\n", "\n")
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    let begins = |start: &str| text.trim_start().get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start));
    if let Some(&(_, format)) = FORMATS.iter().find(|(start, _)| begins(start)) {
        return Err(BookError::Formatted { path: path.into(), format });
    }
    // Old files end in Ctrl-Z.
    let text = text.trim_end_matches(['\x1a', '\n']);
    if text.contains(|letter: char| letter.is_ascii_control() && !letter.is_whitespace()) {
        return Err(BookError::Binary(path.into()));
    }
    // A file in good UTF-8 may hold the replacement character itself.
    if let Some(place) = text.find(char::REPLACEMENT_CHARACTER).filter(|_| str::from_utf8(&bytes).is_err()) {
        let encoding = encoding.map_or("UTF-8".into(), String::from);
        return Err(BookError::Undecodable {
            path: path.into(),
            line: 1 + text[..place].matches('\n').count(),
            encoding,
        });
    }
    // One book of a folder may need an encoding that would garble the others.
    let first_accent = str::from_utf8(&bytes).ok().and_then(|utf8| utf8.chars().find(|letter| !letter.is_ascii()));
    if let Some((encoding, letter)) = encoding.zip(first_accent)
        && letter != '\u{feff}'
        && !text.contains(letter)
    {
        return Err(BookError::IsUtf8 { path: path.into(), encoding });
    }
    let lines = Vec::from_iter(text.lines());
    let text = String::from_iter(paragraphs::unwrapped(&gutenberg::bodies(&lines)).nfc());
    match text.is_empty() {
        true => Err(BookError::Empty(path.into())),
        false => Ok(Book { title: path.file_stem().unwrap_or_default().display().to_string(), text }),
    }
}
