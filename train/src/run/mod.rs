//! A run: one config, one folder, and every stage that is not done in it yet.

mod baselines;
mod data;
mod finishing;
mod folder;
mod going_on;
mod grid;
mod launch;
mod outcome;
mod plan;
mod players;
mod record;
mod results;
mod reuse;
mod stage;
mod starting_models;
mod sweep;
mod training;
mod trial;

use std::path::{Path, PathBuf};

use burn::tensor::Device;
use playlike_core::Shard;
use playlike_core::progress::Progress;
use playlike_core::seed::Seed;
use playlike_engine::RunLock;
use playlike_engine::device::Compute;
use playlike_engine::ranks::Ranks;
use playlike_eval::{Findings, Results};
use playlike_model::Frozen;
use playlike_regan::Judge;

use self::data::{Datasets, Sources};
use self::grid::Grid;
pub use self::launch::Launch;
pub use self::outcome::Outcome;
pub use self::plan::Plan;
use self::players::Players;
use self::reuse::DataFolder;
pub use self::stage::{Stage, StageReport};
use self::starting_models::StartingModels;
use self::trial::TrialSlot;
pub use self::trial::{Estimate, StagePlan};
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
    data_folder: DataFolder,
    ranks: Ranks,
    /// Of the test players.
    shard: Shard,
    /// Of the command. In a grid, whose shards take whole runs, it is not that of the players.
    job: Shard,
    compute: &'a Compute,
    progress: &'a dyn Progress,
    datasets: Datasets,
    players: Players,
    /// Other runs, whose stages are taken over where the settings agree.
    lenders: Vec<PathBuf>,
    accept: bool,
    trial: TrialSlot,
    _lock: Option<RunLock>,
}

/// How a run differs from one that stands alone and does its work.
#[derive(Clone, Copy, Default)]
struct Placement<'a> {
    /// Its grid, in whose folder it keeps its datasets.
    grid: Option<&'a Grid>,
    /// In a dry run: a temporary folder, which is the only place that it writes to.
    scratch: Option<&'a Path>,
}

impl<'a> Run<'a> {
    /// Checks the config and its paths, then prepares the games and chooses the players.
    pub fn open(launch: &Launch, compute: &'a Compute, progress: &'a dyn Progress) -> Result<Self, TrainError> {
        Self::open_in(Placement::default(), launch, compute, progress)
    }

    fn open_in(
        Placement { grid, scratch }: Placement,
        launch: &Launch,
        compute: &'a Compute,
        progress: &'a dyn Progress,
    ) -> Result<Self, TrainError> {
        let &Launch { ref layers, accept, shard: job, .. } = launch;
        let mut config = Config::resolve(layers)?;
        if grid.is_none() && !(config.sweep.grid.is_empty() && config.sweep.seeds.is_empty()) {
            tracing::warn!("`sweep.grid` and `sweep.seeds` apply only to the commands `run` and `sweep`");
        }
        // One run is one point of a grid, and does not depend on the others.
        (config.sweep.grid, config.sweep.seeds) = Default::default();
        compute.require(config.precision)?;
        let sources = Sources::find(layers, &config)?;
        let starting_models = StartingModels::inspect(layers, &config)?;
        starting_models.put_sizes_into(&mut config);

        let (folder, ranks) = (launch.folder()?, Ranks::current());
        let lenders = [grid.map(Grid::folders).unwrap_or_default(), launch.lenders()?].concat();
        let own_data = grid.map_or(&*folder, Grid::folder).join("data");
        let data_folder = DataFolder {
            path: scratch.map_or_else(|| own_data.clone(), PathBuf::from),
            lenders: [vec![own_data], launch.lent_data()].concat(),
            is_temporary: scratch.is_some(),
        };
        let shard = if grid.is_some() { Shard::default() } else { job };
        let _lock = scratch.is_none().then(|| RunLock::take(&folder, shard)).transpose()?;
        let (datasets, players) = ranks.leader_first(|| {
            let _turn = RunLock::in_turn(&data_folder.path)?;
            let datasets = sources.prepare(&config, &data_folder, progress)?;
            Players::choose(layers, &config, &datasets, &data_folder).map(|players| (datasets, players))
        })?;
        starting_models.check_against(layers, &players)?;
        let (layers, trial) = (layers.clone(), TrialSlot::default());
        let run = Self {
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
            lenders,
            accept,
            trial,
            _lock,
        };
        if accept && grid.is_none() && !run.has_a_checkpoint()? {
            return Err(TrainError::NothingToAccept(run.folder));
        }
        Ok(run)
    }

    fn has_a_checkpoint(&self) -> Result<bool, TrainError> {
        let steps = Stage::ALL.map(|stage| self.checkpoints(stage, &self.folder).newest_step());
        Ok(steps.into_iter().collect::<Result<Vec<_>, _>>()?.iter().any(Option::is_some))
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
        self.sweep_after_training(Stage::of_run(&self.config))
    }

    /// All that can be checked before training, so that a missing engine or network does not show days in.
    fn check_before(&self, may_train: &[Stage]) -> Result<Option<Judge<'a>>, TrainError> {
        if !may_train.is_empty() {
            self.require_prototypes()?;
            may_train.iter().try_for_each(|&stage| self.require_enough_for_all_ranks(stage))?;
            baselines::open(&self.layers, &self.config, None, &Device::flex())?;
        }
        self.require_test_players()?;
        if self.ranks.is_leader() { self.judge() } else { Ok(None) }
    }

    fn sweep_after_training(&self, may_train: &[Stage]) -> Result<Results, TrainError> {
        let judge = self.check_before(may_train)?;
        let needs = |stage| {
            may_train.contains(&stage)
                || self.config.sweep.keep_players && stage == Stage::Matcher
                || self.config.sweep.rows().iter().any(|&m| Stage::behind(m) == Some(stage))
        };
        let finish = |stage| needs(stage).then(|| self.finish(stage, may_train)).transpose();
        let population = finish(Stage::Population)?;
        // The later stages' models are the enriched one with more beside it.
        let episodes_are_done = self.config.episodes.enabled && self.has_model_of(Stage::Episodes)?;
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

    fn has_model_of(&self, stage: Stage) -> Result<bool, TrainError> {
        self.ranks.ask_leader(|| Ok(stage.is_finished_in(&self.folder)))
    }

    fn seed(&self) -> Seed {
        Seed(self.config.seed)
    }
}
