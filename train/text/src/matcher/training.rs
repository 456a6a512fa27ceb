//! The matcher's examples and its test. Each prototype's last book is kept from it, as are the ends of the others.

use std::ops::Range;

use burn::nn::Linear;
use burn::tensor::{Device, Tensor};
use playlike_core::Shard;
use playlike_core::progress::{Progress, Unit};
use playlike_core::seed::Seed;
use playlike_nn::Initialiser;
use playlike_nn::tensors::{floats, to_host};
use playlike_recipe::{FeatureTable, Matching, ObservationSet};
use playlike_text_eval::{MatcherAccuracy, MatcherScore};

use super::baseline::NearestCounts;
use super::classifier::TextMatcher;
use super::features::{Encoder, MatcherSpec};
use super::standardiser::{Standardiser, mean};
use crate::TextError;
use crate::config::MatcherConfig;
use crate::corpus::{Corpus, spread};

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Training,
    WithinBooks,
    AcrossBooks,
}

struct Chunk<'a> {
    prototype: usize,
    role: Role,
    tokens: &'a [u32],
    /// Of its passages.
    rows: Range<usize>,
}

pub struct MatcherData<'a> {
    spec: MatcherSpec,
    standardiser: Standardiser,
    prototypes: usize,
    /// At least one is for training.
    chunks: Vec<Chunk<'a>>,
    /// Standardised, for each passage.
    features: Vec<Vec<f32>>,
    device: Device,
}

impl<'a> MatcherData<'a> {
    /// The first prototype who has no whole chunk to train on.
    pub fn without_a_chunk(corpus: &Corpus, config: &MatcherConfig) -> Option<usize> {
        let chunks = chunks(corpus, config);
        (0..corpus.prototypes.len()).find(|&prototype| of(&chunks, prototype, Role::Training).next().is_none())
    }

    pub fn new(
        corpus: &'a Corpus,
        config: &MatcherConfig,
        encoder: &Encoder,
        device: &Device,
        progress: &dyn Progress,
    ) -> Result<Self, TextError> {
        let chunks = chunks(corpus, config);
        let training = || chunks.iter().filter(|chunk| chunk.role == Role::Training);
        let spec = encoder.spec(&config.features, training().map(|chunk| chunk.tokens));
        let passages =
            Vec::from_iter(chunks.iter().flat_map(|chunk| chunk.tokens.chunks(config.features.passage.get())));
        let task = progress.start("matcher's features", Unit::Items("passages"), 0, Some(passages.len() as u64));
        let features = encoder.features(&spec, &passages, |done| task.advance(done))?;
        let rows = training().flat_map(|chunk| &features[chunk.rows.clone()]);
        let standardiser = Standardiser::of(rows.clone()).weighted(&spec.weights(config.encoder_weight as f32, rows));
        let features = features.into_iter().map(|row| standardiser.applied(row)).collect();
        Ok(Self { spec, standardiser, prototypes: corpus.prototypes.len(), chunks, features, device: device.clone() })
    }

    pub fn objective(&self, seed: Seed, part: Shard) -> Matching<&Self> {
        let pools = |role| {
            let rows = |prototype| of(&self.chunks, prototype, role).flat_map(|chunk| chunk.rows.clone()).collect();
            let pools = (0..self.prototypes).map(|prototype| ObservationSet { prototype, rows: rows(prototype) });
            pools.filter(|pool| !pool.rows.is_empty()).collect()
        };
        let (training, validation, set_size) =
            (pools(Role::Training), pools(Role::WithinBooks), self.chunks[0].rows.len());
        Matching { table: self, training, validation, set_size, dropout: 0.0, seed, part }
    }

    pub fn untrained(&self) -> Linear {
        Initialiser::new(0, &self.device).zeros(self.standardiser.means.len(), self.prototypes)
    }

    pub fn matcher(&self, Linear { weight, bias }: Linear) -> TextMatcher {
        let bias = bias.map_or(vec![0.0; self.prototypes], |bias| to_host(bias.val()));
        TextMatcher {
            spec: self.spec.clone(),
            standardiser: self.standardiser.clone(),
            weight: to_host(weight.val()),
            bias,
        }
    }

    pub fn accuracy(&self, matcher: &TextMatcher) -> MatcherAccuracy {
        let training = |prototype| of(&self.chunks, prototype, Role::Training).map(|chunk| chunk.tokens).collect();
        let baseline = NearestCounts::of(&Vec::from_iter((0..self.prototypes).map(training)));
        let score = |role| {
            let chunks = Vec::from_iter(self.chunks.iter().filter(|chunk| chunk.role == role));
            let share = |logits: &dyn Fn(&Chunk) -> Vec<f32>| {
                let likeliest = |logits: Vec<f32>| (0..logits.len()).max_by(|&a, &b| logits[a].total_cmp(&logits[b]));
                chunks.iter().filter(|chunk| likeliest(logits(chunk)) == Some(chunk.prototype)).count() as f64
                    / chunks.len() as f64
            };
            (!chunks.is_empty()).then(|| MatcherScore {
                chunks: chunks.len(),
                matcher: share(&|chunk| matcher.logits_of(&mean(self.features[chunk.rows.clone()].iter()))),
                token_counts: share(&|chunk| baseline.likeness(chunk.tokens)),
            })
        };
        MatcherAccuracy {
            prototypes: self.prototypes,
            chunk_tokens: self.chunks[0].tokens.len(),
            within_books: score(Role::WithinBooks),
            across_books: score(Role::AcrossBooks),
        }
    }
}

fn of<'c, 'a>(chunks: &'c [Chunk<'a>], prototype: usize, role: Role) -> impl Iterator<Item = &'c Chunk<'a>> {
    let own = &chunks[chunks.partition_point(|chunk| chunk.prototype < prototype)..];
    own.iter().take_while(move |chunk| chunk.prototype == prototype).filter(move |chunk| chunk.role == role)
}

/// In the order of the prototypes.
fn chunks<'a>(corpus: &'a Corpus, config: &MatcherConfig) -> Vec<Chunk<'a>> {
    let mut chunks = Vec::new();
    for (prototype, author) in corpus.prototypes.iter().enumerate() {
        for (number, (_, book)) in author.books.iter().enumerate() {
            let parts = match corpus.split(book) {
                _ if number > 0 && number + 1 == author.books.len() => vec![(Role::AcrossBooks, &book[..])],
                (most, end) => vec![(Role::Training, most), (Role::WithinBooks, end)],
            };
            for (role, text) in parts {
                for tokens in spread(text, config.passages * config.features.passage.get(), config.most_chunks.get()) {
                    let first = chunks.len() * config.passages;
                    chunks.push(Chunk { prototype, role, tokens, rows: first..first + config.passages });
                }
            }
        }
    }
    chunks
}

impl FeatureTable for &MatcherData<'_> {
    type Matcher = Linear;

    fn gather(&self, sets: &[&[usize]]) -> Tensor<3> {
        let rows = Vec::from_iter(sets.concat().into_iter().map(|row| &self.features[row][..]));
        floats(rows.concat(), [sets.len(), sets[0].len(), rows[0].len()], &self.device)
    }
}
