//! A run: one config, one folder, and every stage that is not done in it yet.

mod data;
mod finishing;
mod grid;
mod plan;
mod players;
mod prototype_scores;
mod results;
mod settings;
mod starting_models;
mod sweep;
mod training;

use std::fmt;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use playlike_data::progress::Progress;
use playlike_data::seed::Seed;
use playlike_encoding::stored::write_whole;
use playlike_eval::{Method, Results};
use playlike_model::Frozen;
use serde::{Deserialize, Serialize};

use self::data::{Datasets, Sources};
pub use self::grid::Grid;
pub use self::plan::Plan;
use self::players::Players;
use self::starting_models::StartingModels;
use crate::TrainError;
use crate::config::{Config, Layers};
use crate::device::Compute;

const METRICS: &str = "metrics.jsonl";

/// The stages that produce a model, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Population,
    Enrich,
    Matcher,
}

impl Stage {
    const ALL: [Self; 3] = [Self::Population, Self::Enrich, Self::Matcher];

    fn init_from(self, config: &Config) -> Option<&Path> {
        match self {
            Self::Population => config.population.init_from.as_deref(),
            Self::Enrich => config.enrich.init_from.as_deref(),
            Self::Matcher => config.matcher.init_from.as_deref(),
        }
    }

    /// The model that a sweep's method is built on.
    fn behind(method: Method) -> Option<Self> {
        match method {
            Method::Maia1 => None,
            Method::Population | Method::PopulationStrength => Some(Self::Population),
            Method::StrengthInit | Method::Strength => Some(Self::Enrich),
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
}

/// A stage's model. It stays frozen from here on, so later stages share its tower's outputs.
struct Finished {
    frozen: Frozen,
    report: StageReport,
}

pub struct Run<'a> {
    config: Config,
    layers: Layers,
    folder: PathBuf,
    compute: &'a Compute,
    progress: &'a dyn Progress,
    datasets: Datasets,
    players: Players,
    /// The other runs of a grid, whose stages are taken over where the settings agree.
    neighbours: Vec<PathBuf>,
    _lock: File,
}

fn run_folder(layers: &Layers, config: &Config, out: Option<&Path>) -> PathBuf {
    out.or(config.out.as_deref()).map_or_else(|| Path::new("runs").join(layers.stem()), PathBuf::from)
}

fn lock(folder: &Path) -> Result<File, TrainError> {
    fs_err::create_dir_all(folder)?;
    let lock = fs_err::File::create(folder.join(".lock"))?.into_parts().0;
    // Some network file systems have no locks; that is no reason not to train.
    if let Err(TryLockError::WouldBlock) = lock.try_lock() {
        return Err(TrainError::Busy(folder.into()));
    }
    Ok(lock)
}

impl<'a> Run<'a> {
    /// Checks the config and its paths, then prepares the games and chooses the players.
    pub fn open(
        layers: Layers,
        out: Option<&Path>,
        compute: &'a Compute,
        progress: &'a dyn Progress,
    ) -> Result<Self, TrainError> {
        Self::open_sharing(layers, out, None, compute, progress)
    }

    /// The datasets go in the `shared` folder, if there is one.
    fn open_sharing(
        layers: Layers,
        out: Option<&Path>,
        shared: Option<&Path>,
        compute: &'a Compute,
        progress: &'a dyn Progress,
    ) -> Result<Self, TrainError> {
        let mut config = Config::resolve(&layers)?;
        if shared.is_none() && !(config.sweep.grid.is_empty() && config.sweep.seeds.is_empty()) {
            tracing::warn!("`sweep.grid` and `sweep.seeds` apply only to the commands `run` and `sweep`");
        }
        // One run is one point of a grid, and does not depend on the others.
        (config.sweep.grid, config.sweep.seeds) = Default::default();
        compute.require(config.precision)?;
        let sources = Sources::find(&layers, &config)?;
        let starting_models = StartingModels::inspect(&layers, &config)?;

        let folder = run_folder(&layers, &config, out);
        let (lock, data) = (lock(&folder)?, shared.unwrap_or(&folder).join("data"));
        let datasets = sources.prepare(&config, &data, progress)?;
        let players = Players::choose(&layers, &config, &datasets, &data)?;
        starting_models.check_against(&layers, &players)?;
        Ok(Self { config, layers, folder, compute, progress, datasets, players, neighbours: Vec::new(), _lock: lock })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Trains one stage, or finds it done. The stages that it builds on must be done.
    pub fn train(&self, stage: Stage) -> Result<StageReport, TrainError> {
        Ok(self.finish(stage, &[stage])?.report)
    }

    /// Sweeps the models that the folder holds.
    pub fn sweep(&self) -> Result<Results, TrainError> {
        self.sweep_after_training(&[])
    }

    /// Trains whatever is not done, then sweeps.
    pub fn complete(&self) -> Result<Results, TrainError> {
        self.require_prototypes()?;
        self.sweep_after_training(&Stage::ALL)
    }

    fn sweep_after_training(&self, may_train: &[Stage]) -> Result<Results, TrainError> {
        self.require_test_players()?;
        let needs = |stage| {
            may_train.contains(&stage) || self.config.sweep.methods.iter().any(|&m| Stage::behind(m) == Some(stage))
        };
        let finish = |stage| needs(stage).then(|| self.finish(stage, may_train)).transpose();
        let population = finish(Stage::Population)?;
        // The matcher's model is the enriched one with a matcher beside it.
        let enriched = finish(Stage::Matcher)?.map_or_else(|| finish(Stage::Enrich), |matcher| Ok(Some(matcher)))?;
        self.results_of(population.as_ref(), enriched.as_ref())
    }

    /// Called once work is about to start, so that a refused config replaces nothing.
    fn record_config(&self) -> Result<(), TrainError> {
        let header = format!("# Resolved by playlike {}, for {}.\n", env!("CARGO_PKG_VERSION"), self.compute);
        Ok(write_whole(&self.folder.join("config.resolved.toml"), (header + &self.config.to_toml()).as_bytes())?)
    }

    fn seed(&self) -> Seed {
        Seed(self.config.seed)
    }
}
