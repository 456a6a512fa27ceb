//! Scoring every method at every budget on the unseen authors.

use playlike_core::progress::Unit;
use playlike_llama::Llama;
use playlike_nn::Embedding;
use playlike_text_eval::{AuthorScores, Losses, Method, Scored};
use serde_json::json;

use super::Run;
use super::memo::Memo;
use super::test_author::TestAuthor;
use crate::conditioning::Conditioning;
use crate::corpus::checksum;
use crate::fit::fit_token;
use crate::matcher::Encoder;
use crate::model::{Start, adapter_checksum};
use crate::score::window_losses;
use crate::{AuthorsModel, Config, TextError};

/// The methods of one model: the base, or the enriched one.
struct Sweep<'a> {
    llama: &'a Llama,
    enriched: Option<(&'a AuthorsModel, &'a Encoder<'a>)>,
    conditioning: Conditioning,
    authors: &'a [TestAuthor<'a>],
    methods: Vec<Method>,
    config: &'a Config,
    memo: Memo,
}

impl Run<'_> {
    /// Each rank works on its share of the authors. The leader gets all their scores, and the others none.
    pub(super) fn sweep(
        &self,
        llama: &Llama,
        enriched: Option<(&AuthorsModel, &Encoder)>,
        authors: &[TestAuthor],
    ) -> Result<Vec<AuthorScores>, TextError> {
        let config = &self.config;
        let methods = Vec::from_iter(
            config.sweep.methods.iter().copied().filter(|each| each.is_enriched() == enriched.is_some()),
        );
        let conditioning = Conditioning::new(llama, enriched.map(|(model, _)| model.mean_token()), config.steering);
        let common = json!([
            llama.fingerprint,
            conditioning,
            enriched.map(|(model, _)| adapter_checksum(&model.adapter)),
            config.precision
        ]);
        let sweep = Sweep {
            llama,
            enriched,
            conditioning,
            authors,
            methods,
            config,
            memo: Memo { folder: self.folder.join("sweep"), common },
        };

        let (own, model) =
            (self.ranks.part.range_of(authors.len()), if enriched.is_some() { "enriched model" } else { "base" });
        let in_turn = |work: &str, each: &dyn Fn(usize) -> Result<(), TextError>| {
            let task = self.progress.start(
                &format!("{work} on the {model}"),
                Unit::Items("authors"),
                0,
                Some(own.len() as u64),
            );
            own.clone().try_for_each(|number| each(number).map(|()| task.advance(1))).map(|()| self.ranks.wait())
        };
        // All fits come first, since an author is also scored with their neighbour's.
        if sweep.methods.iter().any(|method| matches!(method, Method::OneStep | Method::OtherAuthor | Method::TwoStep))
        {
            in_turn("fitting", &|number| {
                config.sweep.budgets.iter().try_for_each(|&budget| sweep.fitted(number, budget).map(drop))
            })?;
        }
        in_turn("scoring", &|number| sweep.author(number).map(drop))?;
        (0..authors.len()).filter(|_| self.ranks.is_leader()).map(|number| sweep.author(number)).collect()
    }
}

impl Sweep<'_> {
    fn author(&self, number: usize) -> Result<AuthorScores, TextError> {
        let (TestAuthor { name, titles: (book, other_book), .. }, mut scores) = (&self.authors[number], Vec::new());
        for &budget in &self.config.sweep.budgets {
            for &method in &self.methods {
                let (same_book, other_book) = self.losses(number, method, budget)?;
                scores.push(Scored { method, budget, same_book, other_book });
            }
        }
        let prototypes =
            self.start(number, self.config.largest_budget())?.map(|start| start.prototypes).unwrap_or_default();
        Ok(AuthorScores {
            name: name.to_string(),
            book: book.to_string(),
            other_book: other_book.map(String::from),
            prototypes,
            scores,
        })
    }

    /// On the same book, and on the other.
    fn losses(&self, number: usize, method: Method, budget: usize) -> Result<(Losses, Option<Losses>), TextError> {
        let author = &self.authors[number];
        let token = match method {
            Method::Base | Method::Prefix => None,
            Method::MeanPrototype => Some(self.conditioning.centre.clone()),
            Method::Matched => self.start(number, budget)?.map(|start| start.token),
            Method::OneStep | Method::TwoStep => Some(self.fitted(number, budget)?),
            Method::OtherAuthor => Some(self.fitted((number + 1) % self.authors.len(), budget)?),
        };
        let prefix = if method == Method::Prefix { &author.sample[..budget] } else { &[] };
        self.memo.get(
            json!(["losses", token, checksum(&[prefix]), checksum(&author.same_book), checksum(&author.other_book)]),
            || {
                let context = self
                    .llama
                    .read(token.as_ref().map(|token| self.conditioning.author(token, &self.llama.device)), prefix);
                let on =
                    |windows| window_losses(self.llama, &context, windows, |_| ()).map(|losses| Losses::of(&losses));
                Ok((on(&author.same_book)?.expect("a test author has a whole window"), on(&author.other_book)?))
            },
        )
    }

    /// `None` on the base.
    fn start(&self, number: usize, budget: usize) -> Result<Option<Start>, TextError> {
        let sample = &self.authors[number].sample[..budget];
        self.enriched.map(|(model, encoder)| model.start(Some(encoder), sample, &self.config.adapt)).transpose()
    }

    fn fitted(&self, number: usize, budget: usize) -> Result<Embedding, TextError> {
        let (sample, start) =
            (&self.authors[number].sample[..budget], self.start(number, budget)?.map(|start| start.token));
        let Config { seed, data, .. } = self.config;
        let key = json!([
            "token",
            start,
            checksum(&[sample]),
            self.config.adapt.optimisation_from(start.as_ref()),
            seed,
            data.window
        ]);
        self.memo.get(key, || fit_token(self.llama, &self.conditioning, sample, start, self.config, &|_| ()))
    }
}
