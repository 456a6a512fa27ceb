//! Which of an unseen author's text is their sample, and which is scored.

use crate::Config;
use crate::corpus::{Tokenised, spread};

pub struct TestAuthor<'a> {
    pub name: &'a str,
    /// Of the sample's book, and of the other.
    pub titles: (&'a str, Option<&'a str>),
    /// The largest budget's. A smaller one is its start.
    pub sample: &'a [u32],
    /// The windows that follow it.
    pub same_book: Vec<&'a [u32]>,
    /// Windows from all over another book, if there is one.
    pub other_book: Vec<&'a [u32]>,
}

impl<'a> TestAuthor<'a> {
    /// Those who have enough text, of whom there must be two.
    pub fn all(authors: &'a [Tokenised], config: &Config) -> Result<Vec<Self>, String> {
        let (window, budget) = (config.data.window, config.largest_budget());
        let windows = config.sweep.test_tokens.div_ceil(window);
        let needed = budget + windows * window;
        let mut usable = Vec::new();
        for Tokenised { name, books } in authors {
            let Some(first) = books.iter().position(|(_, tokens)| tokens.len() >= needed) else {
                tracing::warn!("{name:?} is left out: none of their books has {needed} tokens");
                continue;
            };
            let (title, tokens) = &books[first];
            let mut others = books[first + 1..].iter().chain(&books[..first]);
            let other = others.find(|(_, tokens)| tokens.len() >= windows * window);
            usable.push(Self {
                name,
                titles: (title, other.map(|(title, _)| title.as_str())),
                sample: &tokens[..budget],
                same_book: tokens[budget..needed].chunks(window).collect(),
                other_book: other.map(|(_, tokens)| spread(tokens, window, windows)).unwrap_or_default(),
            });
        }
        match usable.len() {
            2.. => Ok(usable),
            count => Err(format!(
                "a sweep needs 2 authors with a book of {needed} tokens, and has {count}; add some, or lower `sweep.budgets`"
            )),
        }
    }
}
