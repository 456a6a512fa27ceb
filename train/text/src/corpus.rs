//! A run's authors, as tokens.

use std::collections::HashMap;

use playlike_books::{Author, Copies, read_authors};
use playlike_core::seed::Seed;
use playlike_core::stored::Checksum;
use playlike_engine::config::Layers;
use playlike_llama::Tokenizer;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::{Config, TextError};

pub struct Tokenised {
    pub name: String,
    /// Each one's title and tokens.
    pub books: Vec<(String, Vec<u32>)>,
}

pub struct Corpus {
    pub prototypes: Vec<Tokenised>,
    pub test: Vec<Tokenised>,
    validation_share: f64,
}

/// The prototypes, and the authors to test on.
pub fn read(layers: &Layers, Config { data, seed, .. }: &Config) -> Result<[Vec<Author>; 2], TextError> {
    let folder = |key: &str, name| match data.dir.join(name) {
        path if path.is_dir() => Ok(read_authors(&path, data.encoding)?),
        path => {
            let problem =
                format!("there is no folder {}; set `data.dir` to where the authors' folders are", path.display());
            Err(TextError::from(layers.error(key, problem)))
        }
    };
    let [mut prototypes, mut test] = match data.simulate {
        Some(simulation) => simulation.authors(Seed(*seed).named("authors")),
        None if data.hold_out > 0 => [folder("data.prototypes", &data.prototypes)?, Vec::new()],
        None => [folder("data.prototypes", &data.prototypes)?, folder("data.test", &data.test)?],
    };
    if prototypes.len() < data.hold_out.saturating_add(2) {
        let problem = format!("there are {} prototypes, and 2 must be left to train on", prototypes.len());
        return Err(layers.error(if data.hold_out > 0 { "data.hold_out" } else { "data.prototypes" }, problem).into());
    }
    if data.hold_out > 0 {
        prototypes.shuffle(&mut Seed(*seed).named("hold out").rng());
        test = prototypes.split_off(prototypes.len() - data.hold_out);
        [&mut prototypes, &mut test].into_iter().for_each(|authors| authors.sort_by(|a, b| a.name.cmp(&b.name)));
    }
    // By name or by a book, since a folder may have been renamed.
    let mut copies = Copies::default();
    prototypes.iter().for_each(|author| author.books.iter().for_each(|book| copies.add(book, &author.name)));
    let names: HashMap<_, _> = prototypes.iter().map(|author| (author.name.to_lowercase(), &author.name)).collect();
    let twin = |author: &Author| {
        names.get(&author.name.to_lowercase()).or(author.books.iter().find_map(|book| copies.source_of(book)))
    };
    match test.iter().find_map(|author| Some((&author.name, twin(author)?))) {
        Some((tested, prototype)) => {
            let problem = format!(
                "{tested:?} has the name or a book of the prototype {prototype:?}; keep each author in one of the two folders"
            );
            Err(layers.error("data.test", problem).into())
        }
        None => Ok([prototypes, test]),
    }
}

impl Corpus {
    pub fn new(authors: [Vec<Author>; 2], tokenizer: &Tokenizer, validation_share: f64) -> Result<Self, TextError> {
        let tokenised = |Author { name, books }| {
            let books = books.into_iter().map(|book| Ok((book.title, tokenizer.encode(&book.text)?)));
            Ok(Tokenised { name, books: books.collect::<Result<_, TextError>>()? })
        };
        let [prototypes, test] =
            authors.map(|authors| authors.into_par_iter().map(tokenised).collect::<Result<_, TextError>>());
        Ok(Self { prototypes: prototypes?, test: test?, validation_share })
    }

    /// A prototype's book: what is trained on, and its end, which is kept for validation.
    pub fn split<'a>(&self, book: &'a [u32]) -> (&'a [u32], &'a [u32]) {
        book.split_at(book.len() - (book.len() as f64 * self.validation_share) as usize)
    }

    pub fn prototypes_checksum(&self) -> String {
        let books = self
            .prototypes
            .iter()
            .flat_map(|author| author.books.iter().map(|(_, tokens)| (&author.name, checksum(&[tokens]))));
        Checksum::of_text(&serde_json::json!(Vec::from_iter(books)).to_string())
    }
}

pub fn checksum(texts: &[&[u32]]) -> String {
    let mut checksum = Checksum::default();
    for text in texts {
        checksum.update(&Vec::from_iter([text.len() as u32].iter().chain(*text).flat_map(|token| token.to_le_bytes())));
    }
    checksum.hex()
}

/// At most `most` whole parts of a text, spread evenly over it.
pub fn spread(text: &[u32], length: usize, most: usize) -> Vec<&[u32]> {
    let (parts, count) = (text.len() / length, most.min(text.len() / length));
    (0..count).map(|number| &text[(2 * number + 1) * parts / (2 * count) * length..][..length]).collect()
}

/// The whole text in the fewest parts of at most `length`, which are nearly equal, so that none is a scrap.
pub fn even_parts(text: &[u32], length: usize) -> Vec<&[u32]> {
    let count = text.len().div_ceil(length);
    (0..count).map(|number| &text[number * text.len() / count..(number + 1) * text.len() / count]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_never_overlap_and_even_ones_cover_the_text() {
        for (size, length, most) in
            (0..40).flat_map(|size| (1..9).flat_map(move |length| (1..6).map(move |most| (size, length, most))))
        {
            let text = Vec::from_iter(0..size);
            let (some, all) = (spread(&text, length, most), even_parts(&text, length));
            assert!(some.concat().is_sorted_by(|a, b| a < b) && some.len() == most.min(text.len() / length));
            assert!(all.concat() == text && all.iter().all(|part| (1..=length).contains(&part.len())));
        }
    }
}
