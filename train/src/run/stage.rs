//! The stages that produce a model.

use std::fmt;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use playlike_engine::settings::{Optimisation, Validation};
use playlike_eval::Method;
use playlike_model::{ChessModel, ModelError};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config::Config;

/// In order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Population,
    Enrich,
    Matcher,
    Episodes,
}

impl Stage {
    pub(crate) const ALL: [Self; 4] = [Self::Population, Self::Enrich, Self::Matcher, Self::Episodes];

    /// Those that a run of this config trains.
    pub(super) fn of_run(config: &Config) -> &'static [Self] {
        if config.episodes.enabled { &Self::ALL } else { &Self::ALL[..3] }
    }

    /// The same, less an enrichment that nothing would be built on.
    pub(super) fn trained_by_run(config: &Config) -> impl Iterator<Item = Self> {
        Self::of_run(config)
            .iter()
            .copied()
            .filter(|&stage| stage != Self::Enrich || config.matcher.init_from.is_none())
    }

    pub(super) fn folder_in(self, run: &Path) -> PathBuf {
        run.join(self.to_string())
    }

    pub(super) fn is_finished_in(self, run: &Path) -> bool {
        ChessModel::is_at(&self.folder_in(run))
    }

    /// What the stage's finished model says of its training.
    pub(super) fn record_in(self, run: &Path) -> Result<Value, ModelError> {
        Ok(ChessModel::provenance_at(&self.folder_in(run))?.remove(&self.to_string()).unwrap_or_default())
    }

    /// `None` without a finished model.
    pub(crate) fn steps_done_in(self, run: &Path) -> Result<Option<u64>, ModelError> {
        Ok(if self.is_finished_in(run) { self.record_in(run)?["steps"].as_u64() } else { None })
    }

    pub(super) fn init_from(self, config: &Config) -> Option<&Path> {
        match self {
            Self::Population => config.population.init_from.as_deref(),
            Self::Enrich => config.enrich.init_from.as_deref(),
            Self::Matcher => config.matcher.init_from.as_deref(),
            Self::Episodes => None,
        }
    }

    /// With the steps between lines of the log.
    pub(super) fn loop_settings(self, config: &Config) -> (Optimisation, NonZeroU64, Validation) {
        let Config { population, enrich, matcher, episodes, .. } = config;
        match self {
            Self::Population => (population.optimisation(), population.log_every, population.validation),
            Self::Enrich => (enrich.optimisation(), enrich.log_every, enrich.validation),
            Self::Matcher => (matcher.optimisation(), matcher.log_every, matcher.validation),
            Self::Episodes => (episodes.optimisation(), episodes.log_every, episodes.validation),
        }
    }

    /// The model that a sweep's method is built on.
    pub(super) fn behind(method: Method) -> Option<Self> {
        match method {
            Method::ReganRating | Method::Regan | Method::Maia1 | Method::Maia1Blend | Method::Maia3 => None,
            Method::Population | Method::PopulationStrength => Some(Self::Population),
            Method::StrengthInit | Method::NoClock | Method::Book | Method::LikelihoodInit | Method::Strength => {
                Some(Self::Enrich)
            }
            _ => Some(Self::Matcher),
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StageReport {
    pub steps: u64,
    /// The model's validation loss, if there was anything to validate on.
    pub loss: Option<f64>,
    /// Its validation accuracy: of moves, or for the matcher, of prototypes.
    pub top1: Option<f64>,
    /// The model's folder.
    #[serde(default)]
    pub model: PathBuf,
    /// Of the weights that each rank held after the last step.
    #[serde(default)]
    pub rank_checksums: Vec<String>,
}
