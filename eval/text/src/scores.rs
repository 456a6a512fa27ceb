//! One author's losses, in nats a token.

use serde::{Deserialize, Serialize};

use crate::Method;

/// At the start of a window there is no context, so any hint at the kind of text helps far more than it does later.
pub const OPENING_TOKENS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Losses {
    pub tokens: usize,
    pub loss: f64,
    /// Without each window's first [`OPENING_TOKENS`].
    pub late_loss: f64,
}

impl Losses {
    /// From each token's loss, in windows that are longer than their openings. `None` without a window.
    pub fn of(windows: &[Vec<f32>]) -> Option<Self> {
        let from =
            |first| Vec::from_iter(windows.iter().flat_map(|window| window.iter().skip(first)).map(|&x| f64::from(x)));
        let (all, late) = (from(0), from(OPENING_TOKENS));
        Some(Self { tokens: all.len(), loss: mean(&all)?, late_loss: mean(&late)? })
    }
}

pub fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scored {
    pub method: Method,
    pub budget: usize,
    pub same_book: Losses,
    /// If the author has another.
    pub other_book: Option<Losses>,
}

impl Scored {
    /// Over the tokens of both books.
    pub fn loss(&self) -> f64 {
        let both = || self.other_book.iter().chain([&self.same_book]);
        both().map(|each| each.loss * each.tokens as f64).sum::<f64>()
            / both().map(|each| each.tokens as f64).sum::<f64>()
    }

    pub fn on(&self, test: Test) -> Option<f64> {
        match test {
            Test::SameBook => Some(self.same_book.loss),
            Test::SameBookLate => Some(self.same_book.late_loss),
            Test::OtherBook => Some(self.other_book?.loss),
            Test::OtherBookLate => Some(self.other_book?.late_loss),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AuthorScores {
    pub name: String,
    /// The title of the book that the sample is from, and of the other.
    pub book: String,
    pub other_book: Option<String>,
    /// Those that the largest sample was matched to, with their weights.
    pub prototypes: Vec<(String, f64)>,
    pub scores: Vec<Scored>,
}

impl AuthorScores {
    pub fn of(&self, method: Method, budget: usize) -> Option<&Scored> {
        self.scores.iter().find(|each| (each.method, each.budget) == (method, budget))
    }
}

/// The tokens that a figure is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Test {
    SameBook,
    SameBookLate,
    OtherBook,
    OtherBookLate,
}

impl Test {
    pub const ALL: [Self; 4] = [Self::SameBook, Self::SameBookLate, Self::OtherBook, Self::OtherBookLate];

    pub fn title(self) -> String {
        let book = if self < Self::OtherBook { "same book" } else { "other book" };
        match self {
            Self::SameBook | Self::OtherBook => book.into(),
            _ => format!("{book}, after {OPENING_TOKENS} tokens"),
        }
    }
}

/// A figure for each test that has one.
pub type ByTest<T> = std::collections::BTreeMap<Test, T>;
