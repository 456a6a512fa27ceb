//! A file of players' names.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};
use playlike_data::{List, TextEncoding, name_key};

/// Over a week of adapting, and far less than a file of games given by mistake.
const MOST_PLAYERS: u64 = 1_000_000;

pub fn read_names(path: &Path, encoding: Option<TextEncoding>) -> Result<Vec<String>> {
    let (mut names, mut seen) = (Vec::new(), HashSet::new());
    for item in List::open(path, encoding)? {
        let (line, name) = item?;
        ensure!(line <= MOST_PLAYERS, "{} has over {MOST_PLAYERS} lines; is it a list of names?", path.display());
        // Where a spreadsheet parts its cells by semicolons, it leaves some after a name.
        let name = name.trim_end_matches(';').trim_end();
        names.extend((!name.is_empty() && seen.insert(name_key(name))).then(|| name.to_owned()));
    }
    ensure!(!names.is_empty(), "{} names nobody; put one player's name on each line", path.display());
    Ok(names)
}
