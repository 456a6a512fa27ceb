//! A run's settings. A file and any `--set` are laid over `defaults.toml`; an unknown key is an
//! error, and every error names the line that it comes from.

mod check;
mod stages;
mod sweep;

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use playlike_chess::{Clock, Rating};
use playlike_data::simulate::Simulation;
use playlike_data::{Filter, Selection, Speed, TextEncoding};
use playlike_engine::EngineError;
use playlike_engine::config::Defaults;
pub use playlike_engine::config::{Assignment, Layers};
use playlike_engine::settings::Optimisation;
use playlike_model::{Adaptable, Architecture};
use playlike_nn::Precision;
use playlike_recipe::FitMethod;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::json;

pub use self::stages::*;
pub use self::sweep::{ReganConfig, SweepConfig};
use crate::TrainError;

const DEFAULTS: Defaults =
    Defaults { toml: include_str!("defaults.toml"), aliases: &[("bandwidth", "reach"), ("pseudo_count", "doubt")] };

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub seed: u64,
    pub precision: Precision,
    /// The run folder, if not `runs/` and the config file's name.
    pub out: Option<PathBuf>,
    /// Of the models that the run trains, as an SPDX expression. Exports carry it.
    #[serde(alias = "licence")]
    pub license: Option<String>,
    /// Memory for a frozen tower's outputs.
    pub cache_mib: usize,
    /// A folder in which the Maia-1 ensemble's outputs are kept from run to run.
    pub cache_dir: Option<PathBuf>,
    pub checkpoint_seconds: f64,
    pub checkpoint_steps: Option<NonZeroU64>,
    pub checkpoints_kept: NonZeroUsize,
    pub data: DataConfig,
    pub prototypes: PrototypesConfig,
    pub test: TestConfig,
    /// The released Maia-2's sizes, if not given.
    pub model: Option<Architecture>,
    pub population: PopulationConfig,
    pub enrich: EnrichConfig,
    pub matcher: MatcherConfig,
    pub episodes: EpisodesConfig,
    pub adapt: AdaptConfig,
    pub unfrozen: UnfrozenConfig,
    pub sweep: SweepConfig,
    pub regan: ReganConfig,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DataConfig {
    /// What the three lists of games are relative to.
    pub dir: PathBuf,
    #[serde(deserialize_with = "one_or_many")]
    pub population: Vec<PathBuf>,
    /// Empty for the same games as `population`.
    #[serde(deserialize_with = "one_or_many")]
    pub prototypes: Vec<PathBuf>,
    /// Empty for the same games as `population`.
    #[serde(deserialize_with = "one_or_many")]
    pub test: Vec<PathBuf>,
    pub filter: Option<Filter>,
    pub min_clock: Option<Clock>,
    pub min_ply: Option<u16>,
    pub speeds: Vec<Speed>,
    pub assume_rating: Option<Rating>,
    pub keep_unterminated: bool,
    pub encoding: Option<TextEncoding>,
    pub validation_share: f64,
    /// Whether the networks also learn the first ten plies, where the filter does not score them.
    pub openings: bool,
    pub shuffle_games: NonZeroUsize,
    /// Simulated players in place of files.
    pub simulate: Option<Simulation>,
}

impl DataConfig {
    pub fn selection(&self) -> Selection {
        let &Self { filter, min_clock, min_ply, assume_rating, keep_unterminated, encoding, .. } = self;
        Selection {
            filter,
            min_clock,
            min_ply,
            speeds: self.speeds.clone(),
            assume_rating,
            keep_unterminated,
            encoding,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PrototypesConfig {
    /// If empty, the `per_bin` most frequent players of each rating bin: the paper's N.
    pub names: Vec<String>,
    pub per_bin: usize,
    pub min_positions: u64,
    /// Only about this many of a prototype's latest positions are used.
    pub max_positions: NonZeroUsize,
    /// The lowest and the highest rating that a prototype may have.
    pub ratings: Option<[Rating; 2]>,
}

impl PrototypesConfig {
    pub fn admits(&self, rating: Rating) -> bool {
        self.ratings.is_none_or(|[lowest, highest]| (lowest..=highest).contains(&rating))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TestConfig {
    /// If empty, the `per_bin` most frequent players of each rating bin who are not prototypes.
    pub names: Vec<String>,
    /// People of `data.prototypes` whom no stage learns from, so that settings can be chosen on them.
    pub held_out: Vec<String>,
    pub per_bin: usize,
    /// How many of each player's last positions are scored.
    pub positions: NonZeroUsize,
    /// For the test players, in place of `data.min_clock`.
    pub min_clock: Option<Clock>,
}

impl Config {
    /// Reads the settings and checks their values. Paths are checked when a run opens.
    pub fn resolve(layers: &Layers) -> Result<Self, TrainError> {
        let config = Self::resolve_quietly(layers)?;
        config.warn_of_idle_settings(&Layers::new("", String::new(), &[]).deserialize(DEFAULTS)?);
        Ok(config)
    }

    pub(crate) fn resolve_quietly(layers: &Layers) -> Result<Self, TrainError> {
        let config: Self = layers.deserialize(DEFAULTS)?;
        check::values(&config).map_err(|(key, problem)| layers.error(&key, problem))?;
        Ok(config)
    }

    fn warn_of_idle_settings(&self, defaults: &Self) {
        let AdaptConfig { optimiser, prior, steps, micro_batch_size, .. } = self.adapt;
        let unset = Optimisation { steps, micro_batch_size, ..defaults.adapt.optimisation() };
        match optimiser {
            FitMethod::Newton if self.adapt.optimisation() != unset => tracing::warn!(
                "Newton's method ignores `adapt.learning_rate`, `adapt.epochs` and the like, \
                 which are for `adapt.optimiser = \"adam\"`"
            ),
            FitMethod::Adam if prior != defaults.adapt.prior => {
                tracing::warn!("Adam ignores `adapt.prior`, which is for `adapt.optimiser = \"newton\"`");
            }
            _ => {}
        }
    }

    /// The settings for using `model` outside a run: the defaults, then the `[adapt]` table of
    /// the run that trained it, then `assignments`. The window is a matter of that run's protocol, and
    /// is not taken over.
    pub fn for_model(model: &dyn Adaptable, assignments: &[Assignment]) -> Result<Self, TrainError> {
        let mut recorded = model.adapt_settings();
        recorded.retain(|key, value| key != "window" && !value.is_null());
        let place = "the model's config.json";
        let text = toml::to_string(&json!({ "adapt": recorded }))
            .map_err(|error| EngineError::Config { place: place.into(), problem: format!("`adapt`: {error}") })?;
        Self::resolve(&Layers::new(place, text, assignments))
    }

    pub fn cache_bytes(&self) -> usize {
        self.cache_mib.saturating_mul(1 << 20)
    }

    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("settings that were read from TOML can be written as TOML")
    }
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<PathBuf>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a path in quotes, or a list of them")]
    enum Paths {
        One(PathBuf),
        Many(Vec<PathBuf>),
    }
    Ok(match Paths::deserialize(deserializer)? {
        Paths::One(path) => vec![path],
        Paths::Many(paths) => paths,
    })
}
