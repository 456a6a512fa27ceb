//! A run: one config, one folder, and every stage that is not done in it yet.

mod baselines;
mod data;
mod finishing;
mod folder;
mod grid;
mod plan;
mod players;
mod record;
mod results;
mod stage;
mod starting_models;
mod sweep;
mod training;

use burn::tensor::Device;
use std::path::{Path, PathBuf};

use playlike_core::Shard;
use playlike_core::progress::Progress;
use playlike_core::seed::Seed;
use playlike_engine::RunLock;
use playlike_engine::device::Compute;
use playlike_engine::ranks::Ranks;
use playlike_eval::{Findings, Results};
use playlike_model::Frozen;

use self::data::{Datasets, Sources};
pub use self::folder::make_room_for_run;
use self::folder::run_folder;
pub use self::grid::Grid;
pub use self::plan::Plan;
use self::players::Players;
pub use self::stage::{Stage, StageReport};
use self::starting_models::StartingModels;
use crate::TrainError;
use crate::config::{Config, Layers};

/// A stage's model. It stays frozen from here on, so later stages share its tower's outputs.
struct Finished {
    frozen: Frozen,
    report: StageReport,
}

pub struct Run<'a> {
    config: Config,
    layers: Layers,
    folder: PathBuf,
    data_folder: PathBuf,
    ranks: Ranks,
    /// Of the test players.
    shard: Shard,
    /// Of the command. In a grid, whose shards take whole runs, it is not that of the players.
    job: Shard,
    compute: &'a Compute,
    progress: &'a dyn Progress,
    datasets: Datasets,
    players: Players,
    /// The other runs of a grid, whose stages are taken over where the settings agree.
    neighbours: Vec<PathBuf>,
    _lock: RunLock,
}

impl<'a> Run<'a> {
    /// Checks the config and its paths, then prepares the games and chooses the players.
    pub fn open(
        layers: Layers,
        out: Option<&Path>,
        shard: Shard,
        compute: &'a Compute,
        progress: &'a dyn Progress,
    ) -> Result<Self, TrainError> {
        Self::open_sharing(layers, out, None, shard, compute, progress)
    }

    /// A run of a grid keeps its datasets in that `shared` folder.
    fn open_sharing(
        layers: Layers,
        out: Option<&Path>,
        shared: Option<&Path>,
        job: Shard,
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
        let (ranks, data_folder) = (Ranks::current(), shared.unwrap_or(&folder).join("data"));
        let shard = if shared.is_some() { Shard::default() } else { job };
        let _lock = RunLock::take(&folder, shard)?;
        let (datasets, players) = ranks.leader_first(|| {
            let _turn = RunLock::in_turn(&data_folder)?;
            let datasets = sources.prepare(&config, &data_folder, progress)?;
            Players::choose(&layers, &config, &datasets, &data_folder).map(|players| (datasets, players))
        })?;
        starting_models.check_against(&layers, &players)?;
        let neighbours = Vec::new();
        Ok(Self {
            config,
            layers,
            folder,
            data_folder,
            ranks,
            shard,
            job,
            compute,
            progress,
            datasets,
            players,
            neighbours,
            _lock,
        })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Trains one stage, or finds it done. The stages that it builds on must be done.
    pub fn train(&self, stage: Stage) -> Result<StageReport, TrainError> {
        if !Stage::of_run(&self.config).contains(&stage) {
            return Err(self
                .layers
                .error("episodes.enabled", "set it to true, so that sweeps use this stage too")
                .into());
        }
        self.require_enough_for_all_ranks(stage)?;
        Ok(self.finish(stage, &[stage])?.report)
    }

    /// Sweeps the models that the folder holds.
    pub fn sweep(&self) -> Result<Results, TrainError> {
        self.sweep_after_training(&[])
    }

    /// Trains whatever is not done, then sweeps.
    pub fn complete(&self) -> Result<Results, TrainError> {
        self.require_prototypes()?;
        let stages = Stage::of_run(&self.config);
        stages.iter().try_for_each(|&stage| self.require_enough_for_all_ranks(stage))?;
        self.sweep_after_training(stages)
    }

    fn sweep_after_training(&self, may_train: &[Stage]) -> Result<Results, TrainError> {
        self.require_test_players()?;
        // Before training, so that a missing engine or network does not show days in.
        let judge = if self.ranks.is_leader() { self.judge()? } else { None };
        if !may_train.is_empty() {
            baselines::open(&self.layers, &self.config, None, &Device::flex())?;
        }
        let needs = |stage| {
            may_train.contains(&stage) || self.config.sweep.rows().iter().any(|&m| Stage::behind(m) == Some(stage))
        };
        let finish = |stage| needs(stage).then(|| self.finish(stage, may_train)).transpose();
        let population = finish(Stage::Population)?;
        // The later stages' models are the enriched one with more beside it.
        let episodes_are_done = self.config.episodes.enabled && self.is_done(Stage::Episodes)?;
        let enriched = match needs(Stage::Matcher) || needs(Stage::Enrich) && episodes_are_done {
            true if self.config.episodes.enabled => Some(self.finish(Stage::Episodes, may_train)?),
            true => finish(Stage::Matcher)?,
            false => finish(Stage::Enrich)?,
        };
        self.ranks.leader_first(|| match self.ranks.is_leader() {
            true => self.results_of(population.as_ref(), enriched.as_ref(), judge.as_ref()),
            // Nobody sees the others' results.
            false => Ok(Results::new(Findings::default())),
        })
    }

    fn seed(&self) -> Seed {
        Seed(self.config.seed)
    }
}
