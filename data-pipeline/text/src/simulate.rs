//! Made-up authors, who write in syllables. Each favours some letters over others, and so does each book, less.

use playlike_core::seed::Seed;
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use crate::{Author, Book};

const LETTERS: [&str; 2] = ["bdfgklmnprstvz", "aeiouy"];
const BOOKS: u64 = 2;
/// The spread of a book's log-odds about its author's, whose own spread is 1.
const BOOK_SPREAD: f64 = 0.3;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Simulation {
    pub prototypes: u16,
    pub unseen: u16,
    /// In each book.
    pub words: u16,
}

impl Simulation {
    /// The prototypes, and the unseen authors.
    pub fn authors(self, seed: Seed) -> [Vec<Author>; 2] {
        [("prototype", self.prototypes), ("unseen", self.unseen)].map(|(kind, count)| {
            let author = |name: String| Author {
                books: (1..=BOOKS).map(|number| self.book(seed.named(&name), number)).collect(),
                name,
            };
            (1..=count).map(|number| author(format!("{kind}{number:02}"))).collect()
        })
    }

    fn book(self, author: Seed, number: u64) -> Book {
        let (mut own, mut rng) = (author.rng(), author.nth(number).rng());
        let mut weight =
            || (own.sample::<f64, _>(StandardNormal) + BOOK_SPREAD * rng.sample::<f64, _>(StandardNormal)).exp();
        let habits = LETTERS.map(|letters| Vec::from_iter(letters.chars().map(|letter| (letter, weight()))));
        let mut text = String::new();
        for _ in 0..self.words {
            for letters in habits.iter().cycle().take(2 * rng.random_range(1..=3)) {
                text.extend(letters.choose_weighted(&mut rng, |&(_, weight)| weight).map(|&(letter, _)| letter));
            }
            text += if rng.random_ratio(1, 9) { ". " } else { " " };
        }
        Book { title: format!("book {number}"), text: text.trim_end().into() }
    }
}
