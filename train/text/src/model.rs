//! What a run adds to a language model, and its folder: an adapter as `peft` has it, and `authors.safetensors`.

use std::io;
use std::path::Path;

use playlike_core::stored::{Format, write_whole};
use playlike_llama::Adapter;
use playlike_nn::{Array, Embedding, Weights, tensor_file};
use playlike_recipe::{LearnedPrior, Prototypes};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::TextError;
use crate::config::AdaptConfig;
use crate::matcher::{Encoder, MatcherSpec, TextMatcher, mean};

const FORMAT: Format = Format { name: "playlike-authors", version: 1 };
const TOKENS: &str = "tokens";
const MATCHER: &str = "matcher";
/// A token is fitted by a few steps from its start, and has no prior.
const NO_PRIOR: LearnedPrior = LearnedPrior { enabled: false, strength: 1.0, shrinkage: 0.0, matcher_share: 0.0 };

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct About {
    /// The language model's name or folder, and the fingerprint of its weights.
    pub base: String,
    pub base_fingerprint: String,
    pub prototypes: Vec<String>,
    /// Of the adapter and the tokens, as an SPDX expression.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub license: Option<String>,
    /// The keys of a config that using the model depends on.
    pub settings: Value,
    /// For each stage, how it was trained.
    pub provenance: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    #[serde(flatten)]
    about: About,
    /// The adapter's files have no checksum of their own.
    adapter_checksum: String,
    matcher: Option<MatcherSpec>,
}

#[derive(Clone, Debug)]
pub struct AuthorsModel {
    pub(crate) about: About,
    pub(crate) adapter: Adapter,
    /// One for each prototype.
    pub(crate) tokens: Vec<Embedding>,
    pub(crate) matcher: Option<TextMatcher>,
}

/// Where a token starts, and the prototypes that this is a blend of, with their weights.
#[derive(Clone, Debug)]
pub struct Start {
    pub token: Embedding,
    pub prototypes: Vec<(String, f64)>,
}

pub fn adapter_checksum(adapter: &Adapter) -> String {
    format!("{}*{}/{}", adapter.weights.checksum(), adapter.alpha, adapter.rank)
}

impl AuthorsModel {
    pub const FILE: &str = "authors.safetensors";
    /// The last marks the folder as whole.
    pub const FILES: [&str; 3] = [Adapter::CONFIG_FILE, Adapter::WEIGHTS_FILE, Self::FILE];

    pub fn is_at(folder: &Path) -> bool {
        tensor_file::is_of(&folder.join(Self::FILE), FORMAT)
    }

    pub fn load(folder: &Path) -> Result<Self, TextError> {
        Self::parse(Adapter::read(folder)?, &fs_err::read(folder.join(Self::FILE))?, folder)
    }

    /// `folder` names the file in errors.
    pub(crate) fn parse(adapter: Adapter, bytes: &[u8], folder: &Path) -> Result<Self, TextError> {
        let path = folder.join(Self::FILE);
        let (header, mut weights): (Header, _) = tensor_file::parse(bytes, &path, FORMAT)?;
        let (count, damaged) = (header.about.prototypes.len(), |detail| FORMAT.unreadable(&path, detail));
        if header.adapter_checksum != adapter_checksum(&adapter) {
            return Err(damaged("the adapter beside it is not the one that it was trained with").into());
        }
        let tokens = match weights.0.remove(TOKENS) {
            Some(Array { shape, values }) if matches!(shape[..], [rows, _] if rows == count) && !values.is_empty() => {
                values.chunks(shape[1]).map(|token| Embedding(token.into())).collect()
            }
            _ => return Err(damaged("it lacks a token for each prototype").into()),
        };
        let matcher = header.matcher.map(|spec| TextMatcher::from_weights(spec, weights.take_nested(MATCHER), count));
        let matcher = matcher.map(|found| found.ok_or(damaged("its matcher is of other sizes"))).transpose()?;
        Ok(Self { about: header.about, adapter, tokens, matcher })
    }

    pub fn save(&self, folder: &Path) -> io::Result<()> {
        let values = Vec::from_iter(self.tokens.iter().flat_map(|token| &token.0).copied());
        let shape = vec![self.tokens.len(), values.len() / self.tokens.len()];
        let mut weights = Weights([(TOKENS.into(), Array { shape, values })].into());
        self.matcher.iter().for_each(|matcher| weights.nest(MATCHER, matcher.weights()));
        let matcher = self.matcher.as_ref().map(|matcher| matcher.spec.clone());
        let header = Header { about: self.about.clone(), adapter_checksum: adapter_checksum(&self.adapter), matcher };
        let [config, tensors] = self.adapter.files(&self.about.base)?;
        let contents = [config, tensors, tensor_file::to_bytes(FORMAT, &header, &weights)?];
        Self::FILES.iter().zip(contents).try_for_each(|(name, bytes)| write_whole(&folder.join(name), &bytes))
    }

    pub(crate) fn mean_token(&self) -> Embedding {
        Embedding(mean(self.tokens.iter().map(|token| &token.0)))
    }

    /// Without a matcher, the mean prototype.
    pub(crate) fn start(
        &self,
        encoder: Option<&Encoder>,
        sample: &[u32],
        adapt: &AdaptConfig,
    ) -> Result<Start, TextError> {
        let group = self.mean_token();
        let Some((matcher, encoder)) = self.matcher.as_ref().zip(encoder) else {
            return Ok(Start { token: group, prototypes: Vec::new() });
        };
        let prototypes = Prototypes::new(self.tokens.iter().map(|token| (token.clone(), group.clone())));
        let init =
            prototypes.init(&matcher.logits(encoder, sample)?, adapt.top_k.get(), adapt.temperature, group, NO_PRIOR);
        let named = init.weights.into_iter().map(|(number, weight)| (self.about.prototypes[number].clone(), weight));
        Ok(Start { token: init.embedding, prototypes: named.collect() })
    }
}
