use std::io;
use std::path::PathBuf;

use playlike_core::text::TextEncoding;

#[derive(Debug, thiserror::Error)]
pub enum BookError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{0} is empty, or holds no text but a Gutenberg header; remove it, or give a file of prose")]
    Empty(PathBuf),
    #[error(
        "{0} is binary, and not plain text; save it as UTF-8 text. If it is UTF-16 without a mark, give `--encoding utf-16le`"
    )]
    Binary(PathBuf),
    #[error("{path} is {format}, and not plain text; save it as UTF-8 text")]
    Formatted { path: PathBuf, format: &'static str },
    #[error(
        "{path}:{line} is not {encoding}; give the file's encoding, such as `--encoding windows-1252`, \
         or `data.encoding` in a config"
    )]
    Undecodable { path: PathBuf, line: usize, encoding: String },
    #[error(
        "{path} is UTF-8, and reading it as {encoding} would garble it; save all the books as UTF-8, and give no encoding"
    )]
    IsUtf8 { path: PathBuf, encoding: TextEncoding },
    #[error("{path} is over {mib} MiB, which is many times the longest novel; divide it")]
    TooLarge { path: PathBuf, mib: u64 },
    #[error("{0} holds no book; books are files that end in .txt or .md, or have no ending")]
    NoBooks(PathBuf),
    #[error("{0} holds no author; give each author a folder in it, with their books as .txt files")]
    NoAuthors(PathBuf),
}
