//! What the matcher is shown of a passage: a frozen encoder's mean state, and how often it has the commonest tokens.

use std::collections::HashMap;

use playlike_llama::{Arithmetic, Llama, ModernBert, ModernBertConfig};
use playlike_nn::tensors::to_host;
use serde::{Deserialize, Serialize};

use super::standardiser::mean;
use crate::TextError;
use crate::base::{Hub, Pretrained};
use crate::config::FeaturesConfig;

/// As `matcher.features.encoder`, the language model itself.
const BASE: &str = "base";
const TOKENS_PER_PASS: usize = 1024;
const MOST_WEIGHT: f32 = 2.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MatcherSpec {
    pub features: FeaturesConfig,
    /// The tokens that are counted.
    pub counted: Vec<u32>,
    /// Of the encoder's weights.
    pub fingerprint: String,
}

impl MatcherSpec {
    /// For each feature of the `rows`. A token weighs by the root of its frequency, up to a limit, since rare ones tell
    /// of a book's subject and common ones of its author.
    pub fn weights<'r>(&self, encoder_weight: f32, rows: impl Iterator<Item = &'r Vec<f32>>) -> Vec<f32> {
        let mut weights = mean(rows.map(|row| Vec::from_iter(row.iter().map(|root| root * root))));
        let first_count = weights.len() - self.counted.len();
        let (states, counts) = weights.split_at_mut(first_count);
        let typical = counts.iter().sum::<f32>() / counts.len() as f32;
        states.fill(encoder_weight);
        counts.iter_mut().for_each(|count| *count = (*count / typical).sqrt().min(MOST_WEIGHT));
        weights
    }
}

pub struct Encoder<'a> {
    /// The enriched model, which is the one that is in memory when an author is adapted to.
    llama: &'a Llama,
    other: Option<(String, ModernBert)>,
}

impl<'a> Encoder<'a> {
    /// Brings the files of an encoder other than the base.
    pub fn fetch<'h>(features: &FeaturesConfig, hub: &'h dyn Hub) -> Result<Option<Pretrained<'h>>, TextError> {
        let found = (features.encoder != BASE).then(|| Pretrained::find(&features.encoder, hub)).transpose()?;
        found.iter().try_for_each(|found| found.complete(ModernBertConfig::read).map(drop))?;
        Ok(found)
    }

    pub fn open(
        llama: &'a Llama,
        features: &FeaturesConfig,
        arithmetic: Arithmetic,
        hub: &dyn Hub,
    ) -> Result<Self, TextError> {
        let load = |found: Pretrained| {
            ModernBert::load(&found.folder, arithmetic, &llama.device).map(|model| (found.name, model))
        };
        Ok(Self { llama, other: Self::fetch(features, hub)?.map(load).transpose()? })
    }

    /// For a matcher that counts the commonest tokens of `texts`.
    pub fn spec<'t>(&self, features: &FeaturesConfig, texts: impl Iterator<Item = &'t [u32]>) -> MatcherSpec {
        let counted = commonest(texts, features.counts);
        let encoder = self.other.as_ref().map_or(BASE, |(name, _)| name).into();
        MatcherSpec {
            features: FeaturesConfig { encoder, ..features.clone() },
            counted,
            fingerprint: self.fingerprint().into(),
        }
    }

    fn fingerprint(&self) -> &str {
        self.other.as_ref().map_or(&self.llama.fingerprint, |(_, model)| &model.fingerprint)
    }

    /// F numbers for each passage. `advance` is told the passages done.
    pub fn features(
        &self,
        spec: &MatcherSpec,
        passages: &[&[u32]],
        advance: impl Fn(u64),
    ) -> Result<Vec<Vec<f32>>, TextError> {
        let FeaturesConfig { encoder, layers, encoder_tokens, passage, .. } = &spec.features;
        if self.fingerprint() != spec.fingerprint {
            return Err(TextError::OtherEncoder { found: encoder.clone() });
        }
        let starts = Vec::from_iter(passages.iter().map(|each| &each[..each.len().min(encoder_tokens.get())]));
        let mut rows = Vec::new();
        for pass in starts
            .chunk_by(|a, b| a.len() == b.len())
            .flat_map(|equal| equal.chunks(TOKENS_PER_PASS.div_ceil(equal[0].len())))
        {
            match &self.other {
                None => rows.extend(
                    to_host(self.llama.mean_states(pass, *layers)).chunks(self.llama.config.width).map(Vec::from),
                ),
                Some((_, model)) => {
                    for tokens in pass {
                        rows.push(to_host(model.encode(&self.llama.tokenizer.decode(tokens)?)?));
                    }
                }
            }
            advance(pass.len() as u64);
        }
        let counter = Counter::new(&spec.counted);
        for (row, tokens) in rows.iter_mut().zip(passages) {
            row.reserve_exact(spec.counted.len());
            row.extend(counter.roots(tokens, passage.get()));
        }
        Ok(rows)
    }
}

/// At most `most` tokens, the commonest first.
pub fn commonest<'t>(texts: impl Iterator<Item = &'t [u32]>, most: usize) -> Vec<u32> {
    let mut counts = HashMap::<u32, u64>::new();
    texts.flatten().for_each(|&token| *counts.entry(token).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(token, count)| (std::cmp::Reverse(count), token));
    counts.into_iter().take(most).map(|(token, _)| token).collect()
}

/// The place of each token that is counted.
pub struct Counter(HashMap<u32, usize>);

impl Counter {
    pub fn new(counted: &[u32]) -> Self {
        Self(counted.iter().copied().zip(0..).collect())
    }

    /// The square roots of the counts, scaled to a text of `length`. The root evens out their variances.
    pub fn roots(&self, text: &[u32], length: usize) -> Vec<f32> {
        let mut counts = vec![0.0; self.0.len()];
        text.iter().filter_map(|token| self.0.get(token)).for_each(|&place| counts[place] += 1.0);
        counts.into_iter().map(|count: f32| (count * length as f32 / text.len() as f32).sqrt()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_weighs_by_the_root_of_its_frequency_up_to_a_limit() {
        let one = std::num::NonZeroUsize::MIN;
        let features =
            FeaturesConfig { encoder: BASE.into(), layers: 1, encoder_tokens: one, counts: 10, passage: one };
        let spec = MatcherSpec { features, counted: (0..10).collect(), fingerprint: String::new() };
        // One state, and then the roots of counts whose mean is 4.
        let row = Vec::from([9.0, 29.0, 4.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.0].map(f32::sqrt));
        let expected = [0.2, 2.0, 1.0, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.0];
        let weights = spec.weights(0.2, [row].iter());
        assert!(weights.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-6), "{weights:?}");
    }
}
