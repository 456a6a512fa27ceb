//! A run's settings. A file and any `--set` are laid over `defaults.toml`; an unknown key is an
//! error, and every error names the line that it comes from.

mod check;
mod layers;
mod stages;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use playlike_data::simulate::Simulation;
use playlike_data::{Filter, Speed, Window};
use playlike_eval::Method;
use playlike_model::{Architecture, Model};
use serde::{Deserialize, Deserializer, Serialize};

pub use self::layers::{Assignment, Layers};
pub use self::stages::*;
use crate::TrainError;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub seed: u64,
    /// The run folder, if not `runs/` and the config file's name.
    pub out: Option<PathBuf>,
    /// Memory for a frozen tower's outputs.
    pub cache_mib: usize,
    pub checkpoint_seconds: f64,
    pub data: DataConfig,
    pub prototypes: PrototypesConfig,
    pub test: TestConfig,
    /// The released Maia-2's sizes, if not given.
    pub model: Option<Architecture>,
    pub population: PopulationConfig,
    pub enrich: EnrichConfig,
    pub matcher: MatcherConfig,
    pub adapt: AdaptConfig,
    pub unfrozen: UnfrozenConfig,
    pub sweep: SweepConfig,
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
    pub speeds: Vec<Speed>,
    pub validation_share: f64,
    /// Whether the networks also learn the first ten plies, which are never scored.
    pub openings: bool,
    pub shuffle_games: NonZeroUsize,
    /// Simulated players in place of files.
    pub simulate: Option<Simulation>,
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
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TestConfig {
    /// If empty, the `per_bin` most frequent players of each rating bin who are not prototypes.
    pub names: Vec<String>,
    pub per_bin: usize,
    /// How many of each player's last positions are scored.
    pub positions: NonZeroUsize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SweepConfig {
    /// How many positions to adapt on: the paper's M.
    pub budgets: Vec<NonZeroUsize>,
    pub methods: Vec<Method>,
}

impl Config {
    /// Reads the settings and checks their values. Paths are checked when a run opens.
    pub fn resolve(layers: &Layers) -> Result<Self, TrainError> {
        let config: Self = layers.deserialize()?;
        check::values(&config).map_err(|(key, problem)| layers.error(&key, problem))?;
        Ok(config)
    }

    /// The settings for using `model` outside a run: the defaults, then the `[adapt]` table of
    /// the run that trained it, then `assignments`. The window is a matter of that run's protocol, and
    /// is not taken over.
    pub fn for_model(model: &Model, assignments: &[Assignment]) -> Result<Self, TrainError> {
        let recorded = model.provenance.get("adapt").and_then(|adapt| AdaptConfig::deserialize(adapt).ok());
        let table =
            recorded.map(|adapt| format!("[adapt]\n{}", to_toml(&AdaptConfig { window: Window::Recent, ..adapt })));
        Self::resolve(&Layers::new("the model's config.json", table.unwrap_or_default(), assignments))
    }

    pub fn cache_bytes(&self) -> usize {
        self.cache_mib.saturating_mul(1 << 20)
    }

    pub fn to_toml(&self) -> String {
        to_toml(self)
    }
}

fn to_toml(settings: &impl Serialize) -> String {
    toml::to_string(settings).expect("settings that were read from TOML can be written as TOML")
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
