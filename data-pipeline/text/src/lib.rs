//! Books as people hold them, read into plain paragraphs, and simulated authors.

mod copies;
mod error;
mod folders;
mod gutenberg;
mod paragraphs;
mod read;
mod simulate;

pub use copies::Copies;
pub use error::BookError;
pub use folders::{read_authors, read_books};
pub use simulate::Simulation;

#[derive(Clone, Debug, PartialEq)]
pub struct Book {
    /// Its file's name, without the ending.
    pub title: String,
    /// Each paragraph on one line, with a blank line between them.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Author {
    pub name: String,
    pub books: Vec<Book>,
}
