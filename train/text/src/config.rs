//! The settings of a run for authors, laid over `defaults.toml`.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use playlike_books::Simulation;
use playlike_core::text::TextEncoding;
use playlike_engine::config::rules::{Problem, not_negative, optimiser, positive, require, share, within};
use playlike_engine::config::{Defaults, Layers};
use playlike_engine::settings::{Optimisation, Validation};
use playlike_engine::{EngineError, with_optimiser_keys};
use playlike_llama::{Arithmetic, Projection};
use playlike_nn::Embedding;
use playlike_text_eval::{Method, OPENING_TOKENS};
use serde::{Deserialize, Serialize};

const DEFAULTS: Defaults = Defaults { toml: include_str!("defaults.toml"), aliases: &[] };

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub seed: u64,
    /// A name on Hugging Face, a folder, or `tiny`.
    pub base: String,
    pub precision: Arithmetic,
    pub recompute: bool,
    pub steering: f64,
    pub out: Option<PathBuf>,
    /// Of the model that the run trains, as an SPDX expression.
    #[serde(alias = "licence")]
    pub license: Option<String>,
    pub checkpoint_seconds: f64,
    pub checkpoint_steps: Option<NonZeroU64>,
    pub checkpoints_kept: NonZeroUsize,
    pub data: DataConfig,
    pub enrich: EnrichConfig,
    pub matcher: MatcherConfig,
    pub adapt: AdaptConfig,
    pub sweep: SweepConfig,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DataConfig {
    /// What the two folders of authors are relative to.
    pub dir: PathBuf,
    pub prototypes: PathBuf,
    pub test: PathBuf,
    /// If not 0, so many prototypes are tested in place of `test`, and not trained on.
    pub hold_out: usize,
    pub encoding: Option<TextEncoding>,
    /// Tokens of text in each sequence, for enriching, fitting and scoring alike.
    pub window: usize,
    /// The end of each prototype's book that is not trained on.
    pub validation_share: f64,
    pub simulate: Option<Simulation>,
}

with_optimiser_keys! {
    EnrichConfig {
        pub token_learning_rate: f64,
        pub lora: LoraConfig,
        pub validation: Validation,
        pub log_every: NonZeroU64,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LoraConfig {
    pub rank: usize,
    pub alpha: f64,
    pub targets: Vec<Projection>,
}

with_optimiser_keys! {
    MatcherConfig {
        pub features: FeaturesConfig,
        /// Of each of the encoder's standardised features, where the count of a token of mean frequency has 1.
        pub encoder_weight: f64,
        /// In a chunk, which is one example.
        pub passages: usize,
        /// Of each book.
        pub most_chunks: NonZeroUsize,
        pub validation: Validation,
        pub log_every: NonZeroU64,
    }
}

/// What the matcher is shown of a passage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FeaturesConfig {
    /// `base`, or the name or folder of a ModernBERT.
    pub encoder: String,
    /// Of the base.
    pub layers: usize,
    /// How many of a passage's tokens the encoder reads.
    pub encoder_tokens: NonZeroUsize,
    /// How many of the commonest tokens are counted.
    pub counts: usize,
    /// Tokens in a passage.
    pub passage: NonZeroUsize,
}

with_optimiser_keys! {
    AdaptConfig {
        /// For a token on the base, which starts from the vocabulary's mean.
        pub one_step_learning_rate: f64,
        pub top_k: NonZeroUsize,
        pub temperature: f64,
    }
}

impl AdaptConfig {
    /// For a fit from a matched `start`, or in one step.
    pub fn optimisation_from(&self, start: Option<&Embedding>) -> Optimisation {
        let learning_rate = if start.is_some() { self.learning_rate } else { self.one_step_learning_rate };
        Optimisation { learning_rate, ..self.optimisation() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SweepConfig {
    pub budgets: Vec<usize>,
    /// Of each of the two books.
    pub test_tokens: usize,
    pub methods: Vec<Method>,
}

impl Config {
    pub fn resolve(layers: &Layers) -> Result<Self, EngineError> {
        let mut config: Self = layers.deserialize(DEFAULTS)?;
        config.check().map_err(|(key, problem)| layers.error(&key, problem))?;
        config.sweep.budgets.sort();
        config.sweep.budgets.dedup();
        config.sweep.methods.sort();
        config.sweep.methods.dedup();
        Ok(config)
    }

    pub fn run_folder(&self, layers: &Layers, out: Option<&Path>) -> PathBuf {
        out.or(self.out.as_deref()).map_or_else(|| Path::new("runs").join(layers.stem()), PathBuf::from)
    }

    pub fn largest_budget(&self) -> usize {
        self.sweep.budgets.last().copied().unwrap_or(0)
    }

    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("settings that were read from TOML can be written as TOML")
    }

    fn check(&self) -> Result<(), Problem> {
        let Self { data, enrich, matcher, adapt, sweep, .. } = self;
        let from_to =
            |key, value: usize, least: usize, most: usize| within(key, value as f64, least as f64..=most as f64);
        not_negative("checkpoint_seconds", self.checkpoint_seconds)?;
        not_negative("steering", self.steering)?;
        from_to("data.window", data.window, 2 * OPENING_TOKENS, 1 << 15)?;
        share("data.validation_share", data.validation_share)?;

        optimiser("enrich", enrich.optimisation())?;
        positive("enrich.token_learning_rate", enrich.token_learning_rate)?;
        from_to("enrich.lora.rank", enrich.lora.rank, 1, 1024)?;
        positive("enrich.lora.alpha", enrich.lora.alpha)?;
        require("enrich.lora.targets", !enrich.lora.targets.is_empty(), "must name a projection")?;

        optimiser("matcher", matcher.optimisation())?;
        not_negative("matcher.encoder_weight", matcher.encoder_weight)?;
        from_to("matcher.passages", matcher.passages, 1, 256)?;
        from_to("matcher.validation.size", matcher.validation.size, 0, 1 << 20)?;
        from_to("matcher.features.passage", matcher.features.passage.get(), 1, 1 << 15)?;
        from_to("matcher.features.counts", matcher.features.counts, 0, 1 << 14)?;

        optimiser("adapt", adapt.optimisation())?;
        positive("adapt.one_step_learning_rate", adapt.one_step_learning_rate)?;
        positive("adapt.temperature", adapt.temperature)?;

        require("sweep.budgets", !sweep.budgets.is_empty(), "must list a number of tokens")?;
        sweep.budgets.iter().try_for_each(|&budget| from_to("sweep.budgets", budget, 1, 1 << 24))?;
        from_to("sweep.test_tokens", sweep.test_tokens, 1, 1 << 24)?;
        require("sweep.methods", !sweep.methods.is_empty(), "must list a method")
    }
}
