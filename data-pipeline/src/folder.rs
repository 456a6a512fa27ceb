//! The files of games in a folder. Every other file is accounted for, and none of them stops the search.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::TextEncoding;
use crate::dataset::Dataset;
use crate::passed_over::{PassedOver, Reason};
use crate::pgn::{Claim, probe};

/// Where `fetch` keeps chess.com's whole months. The games that were asked for are in a PGN file beside it.
fn holds_fetched_months(folder: &Path) -> bool {
    let list = folder.join("archives.json");
    list.is_file() && crate::read_text(&list).is_ok_and(|text| text.contains("\"playlike-chesscom-reply\""))
}

/// Those anywhere under `folder`, in the order of their names.
pub fn files_of_games(folder: &Path, encoding: Option<TextEncoding>) -> (Vec<PathBuf>, PassedOver) {
    let (mut files, mut passed_over) = (Vec::new(), PassedOver::default());
    let mut entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(problem) => {
                let path = problem.path().unwrap_or(folder);
                match problem.io_error().filter(|_| path.exists()) {
                    Some(cause) => passed_over.add(Reason::Unreadable, format_args!("{}: {cause}", path.display())),
                    None => passed_over.add(Reason::BrokenLink, path.display()),
                }
                continue;
            }
        };
        let path = entry.path();
        if entry.file_type().is_dir() {
            if entry.depth() > 0 && holds_fetched_months(path) {
                entries.skip_current_dir();
            } else if Dataset::is_begun_at(path) || Dataset::is_at(path) && Dataset::open(path).is_ok() {
                passed_over.add(Reason::Dataset, path.display());
                entries.skip_current_dir();
            }
            continue;
        }
        match Claim::of(path) {
            _ if is_playlikes_own(path) => {}
            // Opening a pipe would wait for a writer.
            _ if !entry.file_type().is_file() => passed_over.add(Reason::NotAFile, path.display()),
            Err(reason) => passed_over.add(reason, path.display()),
            Ok(Claim::Unknown) if let Err(contents) = probe(path, encoding) => passed_over.merge(&contents),
            Ok(_) => files.push(path.into()),
        }
    }
    (files, passed_over)
}

/// The hidden receipts and locks beside fetched games.
fn is_playlikes_own(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "playlike-receipt" || ending == "playlike-lock")
}
