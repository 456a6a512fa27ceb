//! A file with one item on each line, as people type it or a spreadsheet saves it.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use crate::pgn::is_stdin;
use playlike_core::text::{TextEncoding, decoded};

/// Room for the longest legal game.
const MAX_LINE_BYTES: usize = 1 << 20;

/// The items, each with the number of its line. Blank lines are passed over.
pub struct List {
    text: Box<dyn BufRead>,
    path: PathBuf,
    line: u64,
    follows_carriage_return: bool,
}

impl List {
    pub fn open(path: &Path, encoding: Option<TextEncoding>) -> io::Result<Self> {
        let file: Box<dyn Read> =
            if is_stdin(path) { Box::new(io::stdin()) } else { Box::new(fs_err::File::open(path)?) };
        let text = Box::new(BufReader::new(decoded(file, encoding)));
        Ok(Self { text, path: path.into(), line: 0, follows_carriage_return: false })
    }

    /// Lines may end in `\n`, `\r\n` or `\r`.
    fn next_line(&mut self) -> io::Result<Option<String>> {
        let mut line = Vec::new();
        self.line += 1;
        for byte in self.text.by_ref().bytes() {
            let byte = byte?;
            match (byte, std::mem::replace(&mut self.follows_carriage_return, byte == b'\r')) {
                (b'\n', true) => {}
                (b'\n' | b'\r', _) => return Ok(Some(String::from_utf8_lossy(&line).into())),
                _ if line.len() < MAX_LINE_BYTES => line.push(byte),
                _ => {
                    let (path, number, mib) = (self.path.display(), self.line, MAX_LINE_BYTES >> 20);
                    return Err(io::Error::other(format!(
                        "{path}:{number}: over {mib} MiB; put one item on each line"
                    )));
                }
            }
        }
        Ok((!line.is_empty()).then(|| String::from_utf8_lossy(&line).into()))
    }
}

impl Iterator for List {
    type Item = io::Result<(u64, String)>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            match self.next_line().transpose()?.map(|line| only_cell(&line)) {
                Ok(item) if item.is_empty() => {}
                item => return Some(item.map(|item| (self.line, item))),
            }
        }
    }
}

/// A spreadsheet quotes a cell with a comma or a quote in it, and may add empty cells. A comma that is not quoted stays.
fn only_cell(line: &str) -> String {
    let line = line.trim().trim_end_matches([',', '\t']);
    match line.trim_end_matches(';').strip_prefix('"').and_then(|cell| cell.strip_suffix('"')) {
        Some(cell) => cell.replace("\"\"", "\"").trim().into(),
        None => line.trim_end().into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_survive_any_line_ends_and_quoting() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let text = "\u{feff}Harlow, Edith\r\n\r\n\"Okafor, Ben\",,\r\"\"\"Tiger\"\" Marsh\";\n,,\n\"Tiger\" Marsh";
        std::fs::write(&file, text).unwrap();
        let items = List::open(file.path(), None).unwrap().collect::<io::Result<Vec<_>>>().unwrap();
        let expected = [(1, "Harlow, Edith"), (3, "Okafor, Ben"), (4, "\"Tiger\" Marsh"), (6, "\"Tiger\" Marsh")];
        assert_eq!(items, expected.map(|(line, item)| (line, item.to_owned())));
    }
}
