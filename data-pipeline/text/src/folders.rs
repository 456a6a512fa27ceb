//! Finding books and authors in folders.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use playlike_core::text::TextEncoding;
use unicode_normalization::UnicodeNormalization;
use walkdir::WalkDir;

use crate::read::read_book;
use crate::{Author, Book, BookError, Copies};

const ENDINGS: [&str; 4] = ["txt", "text", "md", ""];
const NOTES: [&str; 4] = ["readme", "license", "licence", "copying"];

fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "__MACOSX"
}

/// Each path is a book, or a folder of them, which are taken in the order of their names. A copy is read once.
pub fn read_books(paths: &[PathBuf], encoding: Option<TextEncoding>) -> Result<Vec<Book>, BookError> {
    let (mut books, mut copies) = (Vec::new(), Copies::<Rc<Path>>::default());
    for path in paths {
        let files = if path.is_dir() { files_in(path) } else { vec![path.clone()] };
        if files.is_empty() {
            return Err(BookError::NoBooks(path.clone()));
        }
        for file in files {
            let book = read_book(&file, encoding)?;
            if let Some(earlier) = copies.source_of(&book) {
                tracing::warn!("{} has mostly the same text as {}, and is left out", file.display(), earlier.display());
                continue;
            }
            copies.add(&book, file.as_path().into());
            books.push(book);
        }
    }
    Ok(books)
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.file_name())) {
        match entry {
            Err(error) => tracing::warn!("passing over what cannot be read: {error}"),
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry)
                if NOTES.iter().any(|name| entry.path().file_stem().unwrap_or_default().eq_ignore_ascii_case(name)) =>
            {
                tracing::warn!("passing over {}, which by its name is no book", entry.path().display());
            }
            Ok(entry) => {
                let ending = entry.path().extension().unwrap_or_default();
                match entry.file_type().is_file() && ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known)) {
                    true => files.push(entry.into_path()),
                    false => tracing::warn!("passing over {}, which is not a .txt or .md file", entry.path().display()),
                }
            }
        }
    }
    files
}

/// One for each folder in `folder`, in the order of their names.
pub fn read_authors(folder: &Path, encoding: Option<TextEncoding>) -> Result<Vec<Author>, BookError> {
    let mut entries = fs_err::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.retain(|entry| !is_hidden(&entry.file_name()));
    // macOS spells accents in file names another way.
    let name_of = |entry: &fs_err::DirEntry| String::from_iter(entry.file_name().to_string_lossy().nfc());
    entries.sort_by_cached_key(name_of);
    let mut authors = Vec::new();
    for entry in entries {
        match entry.path() {
            path if path.is_dir() => {
                authors.push(Author { name: name_of(&entry), books: read_books(&[path], encoding)? })
            }
            path => tracing::warn!("passing over {}, which is in no author's folder", path.display()),
        }
    }
    if authors.is_empty() { Err(BookError::NoAuthors(folder.into())) } else { Ok(authors) }
}
