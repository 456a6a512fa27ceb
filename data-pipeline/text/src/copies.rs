//! Noticing that a book has been met before, perhaps in another edition or inside a collection.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::Book;

/// In bytes. A shorter paragraph may be in two books by chance.
const TELLING_LENGTH: usize = 200;

/// Some books' paragraphs, each with a label of where it was met.
pub struct Copies<Label>(HashMap<u64, Label>);

impl<Label> Default for Copies<Label> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<Label: Clone> Copies<Label> {
    pub fn add(&mut self, book: &Book, label: Label) {
        self.0.extend(marks(book).into_iter().map(|mark| (mark, label.clone())));
    }

    /// Where it was met, if most of it was.
    pub fn source_of(&self, book: &Book) -> Option<&Label> {
        let marks = marks(book);
        let known = Vec::from_iter(marks.iter().filter_map(|mark| self.0.get(mark)));
        known.first().copied().filter(|_| 2 * known.len() > marks.len())
    }
}

fn marks(book: &Book) -> Vec<u64> {
    let hash = |text: &str| {
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        hasher.finish()
    };
    let marks = Vec::from_iter(book.text.lines().filter(|paragraph| paragraph.len() >= TELLING_LENGTH).map(hash));
    if marks.is_empty() { vec![hash(&book.text)] } else { marks }
}
