//! A sweep's table, and the files that hold it. Every author counts equally.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use playlike_core::output::write_output;
use playlike_core::stored::{Format, StoredError};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::scores::mean;
use crate::{AuthorScores, ByTest, Difference, Method, Test};

pub const RESULTS_FILE: &str = "results.json";
pub const SHEET_FILE: &str = "results.csv";
pub const RESULTS_FORMAT: Format = Format { name: "playlike-text-results", version: 1 };

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub method: Method,
    /// Tokens in the sample.
    pub budget: usize,
    pub authors: usize,
    /// Over the test tokens of both books.
    pub loss: f64,
    /// The exponential of `loss`.
    pub perplexity: f64,
    pub losses: ByTest<f64>,
}

/// A method's loss minus a baseline's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub method: Method,
    pub baseline: Method,
    pub budget: usize,
    pub differences: ByTest<Difference>,
}

/// The share of some chunks whose prototype is named.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct MatcherScore {
    pub chunks: usize,
    pub matcher: f64,
    /// By the prototype whose mean counts of tokens are nearest.
    pub token_counts: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MatcherAccuracy {
    pub prototypes: usize,
    pub chunk_tokens: usize,
    /// On the ends of the books that it was trained on.
    pub within_books: Option<MatcherScore>,
    /// On a book of each prototype that it never saw.
    pub across_books: Option<MatcherScore>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub base: String,
    pub simulated: bool,
    /// Tokens in each window that is scored.
    pub window: usize,
    pub rows: Vec<Row>,
    pub comparisons: Vec<Comparison>,
    pub matcher: MatcherAccuracy,
    pub authors: Vec<AuthorScores>,
}

impl Results {
    pub fn new(
        base: String,
        simulated: bool,
        window: usize,
        matcher: MatcherAccuracy,
        authors: Vec<AuthorScores>,
    ) -> Self {
        let scored = BTreeSet::from_iter(
            authors.iter().flat_map(|author| &author.scores).map(|each| (each.budget, each.method)),
        );
        let rows = Vec::from_iter(scored.into_iter().filter_map(|(budget, method)| row(&authors, method, budget)));
        let mut results = Self { base, simulated, window, rows, comparisons: Vec::new(), matcher, authors };
        let pairs = results.budgets().into_iter().flat_map(|budget| Method::COMPARED.map(|pair| (pair, budget)));
        results.comparisons = pairs.filter_map(|(pair, budget)| comparison(&results.authors, pair, budget)).collect();
        results
    }

    pub fn budgets(&self) -> BTreeSet<usize> {
        self.rows.iter().map(|row| row.budget).collect()
    }

    pub fn methods(&self) -> BTreeSet<Method> {
        self.rows.iter().map(|row| row.method).collect()
    }

    pub fn row(&self, method: Method, budget: usize) -> Option<&Row> {
        self.rows.iter().find(|row| (row.method, row.budget) == (method, budget))
    }

    pub fn difference(&self, pair: (Method, Method), budget: usize, test: Test) -> Option<Difference> {
        let found = self.comparisons.iter().find(|each| ((each.method, each.baseline), each.budget) == (pair, budget));
        found?.differences.get(&test).copied()
    }

    pub fn save(&self, folder: &Path) -> io::Result<()> {
        let mut sheet = csv::Writer::from_writer(Vec::new());
        let tests = Test::ALL.map(|test| json!(test).as_str().unwrap_or_default().to_string());
        sheet.write_record(
            ["method", "budget", "authors", "loss", "perplexity"].into_iter().chain(tests.iter().map(String::as_str)),
        )?;
        for Row { method, budget, authors, loss, perplexity, losses } in &self.rows {
            sheet.serialize((method, budget, authors, loss, perplexity, Test::ALL.map(|test| losses.get(&test))))?;
        }
        write_output(&folder.join(SHEET_FILE), &sheet.into_inner().map_err(|failure| failure.into_error())?)?;
        RESULTS_FORMAT.write(&folder.join(RESULTS_FILE), self)
    }

    pub fn load(folder: &Path) -> Result<Self, StoredError> {
        RESULTS_FORMAT.read(&folder.join(RESULTS_FILE))
    }
}

fn row(authors: &[AuthorScores], method: Method, budget: usize) -> Option<Row> {
    let scores = Vec::from_iter(authors.iter().filter_map(|author| author.of(method, budget)));
    let loss = mean(&Vec::from_iter(scores.iter().map(|each| each.loss())))?;
    let on = |test| Some((test, mean(&Vec::from_iter(scores.iter().filter_map(|each| each.on(test))))?));
    Some(Row {
        method,
        budget,
        authors: scores.len(),
        loss,
        perplexity: loss.exp(),
        losses: Test::ALL.into_iter().filter_map(on).collect(),
    })
}

fn comparison(authors: &[AuthorScores], (method, baseline): (Method, Method), budget: usize) -> Option<Comparison> {
    let on = |test| {
        let paired =
            |author: &AuthorScores| Some(author.of(method, budget)?.on(test)? - author.of(baseline, budget)?.on(test)?);
        Some((test, Difference::of(&Vec::from_iter(authors.iter().filter_map(paired)))?))
    };
    let differences = ByTest::from_iter(Test::ALL.into_iter().filter_map(on));
    (!differences.is_empty()).then_some(Comparison { method, baseline, budget, differences })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Losses, OPENING_TOKENS, Scored};

    #[test]
    fn books_and_openings_are_kept_apart_and_authors_are_paired() {
        let losses =
            |level: f32| Losses::of(&[[vec![level + 2.0; OPENING_TOKENS], vec![level; OPENING_TOKENS]].concat()]);
        let author = |level: f32, has_other: bool| {
            let scored = |(method, gain): (Method, f32)| Scored {
                method,
                budget: 9,
                same_book: losses(level - gain).unwrap(),
                other_book: losses(level + 1.0).filter(|_| has_other),
            };
            let scores = [(Method::Base, 0.0), (Method::TwoStep, 0.5)].map(scored).into();
            AuthorScores { name: "A".into(), book: "B".into(), other_book: None, prototypes: Vec::new(), scores }
        };
        let results =
            Results::new("M".into(), false, 32, Default::default(), vec![author(1.0, true), author(5.0, false)]);
        let base = results.row(Method::Base, 9).unwrap();
        assert_eq!((base.loss, Test::ALL.map(|test| base.losses[&test])), (4.25, [4.0, 3.0, 3.0, 2.0]));
        let on =
            |test| results.difference((Method::TwoStep, Method::Base), 9, test).map(|found| [found.low, found.high]);
        assert_eq!([on(Test::SameBook), on(Test::OtherBook)], [Some([-0.5; 2]), None]);
    }
}
