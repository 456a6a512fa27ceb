//! A window that slides over a stream of UTF-8, in which every line ends in `\n`.

use std::io::{self, ErrorKind, Read};
use std::path::Path;

use memchr::{memchr, memchr_iter};

use crate::DataError;

const READ_BYTES: u64 = 128 << 10;

pub struct Lookahead<R> {
    /// `None` once it has ended.
    reader: Option<R>,
    /// Bytes that wait for the rest of their character or line end.
    pending: Vec<u8>,
    text: String,
    start: usize,
    line: u64,
    ended_early: bool,
}

impl<R: Read> Lookahead<R> {
    pub fn new(reader: R) -> Self {
        Self { reader: Some(reader), pending: Vec::new(), text: String::new(), start: 0, line: 1, ended_early: false }
    }

    /// The next `bytes` of text, or all that is left. The same however the stream comes in pieces.
    pub fn window(&mut self, bytes: usize) -> io::Result<&str> {
        while self.text.len() - self.start < bytes && self.reader.is_some() {
            // Late enough that each byte is moved at most once.
            if self.start >= bytes {
                self.text.drain(..std::mem::take(&mut self.start));
            }
            self.text.reserve(if self.text.len() as u64 >= READ_BYTES { bytes } else { 0 });
            self.read()?;
        }
        let rest = &self.text[self.start..];
        Ok(&rest[..rest.floor_char_boundary(bytes)])
    }

    /// As [`Self::window`], with an error that names the file and the line.
    pub fn window_in(&mut self, path: &Path, bytes: usize) -> Result<&str, DataError> {
        // Asked twice, as the error needs `self` while the window would borrow it.
        if let Err(cause) = self.window(bytes) {
            return Err(DataError::Unreadable { path: path.into(), line: self.last_line(), cause });
        }
        Ok(self.window(bytes)?)
    }

    /// Moves past the window's first `bytes`, and gives them.
    pub fn advance(&mut self, bytes: usize) -> &str {
        let passed = &self.text[self.start..self.start + bytes];
        self.start += bytes;
        self.line += memchr_iter(b'\n', passed.as_bytes()).count() as u64;
        passed
    }

    /// The line on which the window begins.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The line up to which the stream has been read.
    pub fn last_line(&self) -> u64 {
        self.line + self.text[self.start..].matches('\n').count() as u64
    }

    /// Whether the stream is an archive that lacks its end.
    pub fn ended_early(&self) -> bool {
        self.ended_early
    }

    fn read(&mut self) -> io::Result<()> {
        let Some(reader) = &mut self.reader else { return Ok(()) };
        let outcome = reader.take(READ_BYTES).read_to_end(&mut self.pending);
        self.ended_early = outcome.as_ref().is_err_and(|cause| cause.kind() == ErrorKind::UnexpectedEof);
        if !outcome.as_ref().is_ok_and(|&count| count as u64 == READ_BYTES) {
            self.reader = None;
        }
        let mut whole = match str::from_utf8(&self.pending) {
            Ok(text) => text,
            Err(_) => self.pending.utf8_chunks().next().map_or("", |chunk| chunk.valid()),
        };
        if self.reader.is_some() {
            whole = whole.strip_suffix('\r').unwrap_or(whole);
        }
        match memchr(b'\r', whole.as_bytes()) {
            Some(_) => self.text.push_str(&whole.replace("\r\n", "\n").replace('\r', "\n")),
            None => self.text.push_str(whole),
        }
        self.pending.drain(..whole.len());
        if self.ended_early { Ok(()) } else { outcome.map(drop) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn characters_and_line_ends_survive_the_edges_of_reads() {
        // 7 bytes a line, so that the edges fall on each of them in turn.
        let text = "♘é\r\n".repeat(READ_BYTES as usize + 1);
        let (mut lookahead, mut seen) = (Lookahead::new(text.as_bytes()), String::new());
        while let length @ 1.. = lookahead.window(1000).unwrap().len() {
            seen += lookahead.advance(length);
        }
        assert!(seen == text.replace('\r', ""));
        assert_eq!(lookahead.line(), READ_BYTES + 2);
    }
}
