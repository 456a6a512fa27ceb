//! What a run would do, found without writing anything in its folder.

use std::path::PathBuf;

use burn::tensor::Device;
use playlike_core::progress::Progress;
use playlike_data::Games;
use playlike_data::dataset::Dataset;
use playlike_engine::device::Compute;
use playlike_model::ChessModel;
use serde::Serialize;

use super::data::{Datasets, ROLES, Sources};
use super::starting_models::StartingModels;
use super::{Grid, Launch, Placement, Run, Stage, StagePlan, baselines};
use crate::TrainError;
use crate::config::Config;

/// Of PGN, which a dry run prepares in a temporary folder. This much takes some minutes.
const MOST_BYTES_PREPARED: u64 = 2 << 30;

#[derive(Debug, Serialize)]
pub struct Plan {
    pub config: Config,
    pub out: PathBuf,
    /// Of the population model.
    pub parameters: usize,
    pub data: Vec<DataSize>,
    /// The stages whose models the folder already holds.
    pub done: Vec<Stage>,
    /// More than one for a grid.
    pub runs: usize,
    /// Of a grid's first run. Empty if the games were too many to read.
    pub stages: Vec<StagePlan>,
    /// The most that the caches of frozen networks add to the stages' memory, which a few steps do not fill.
    pub cache_bytes: usize,
}

#[derive(Debug, Serialize)]
pub struct DataSize {
    pub role: &'static str,
    /// On disk; unknown for games that are yet to be simulated.
    pub bytes: Option<u64>,
    /// Unknown for large PGN files.
    pub games: Option<u64>,
    pub positions: Option<u64>,
}

impl Plan {
    /// Fails where the run would. `force` is as for [`Launch::make_room`].
    pub fn new(launch: &Launch, force: bool, compute: &Compute, progress: &dyn Progress) -> Result<Self, TrainError> {
        let (layers, out, grid) = (&launch.layers, launch.folder()?, Grid::of(launch)?);
        let mut config = Config::resolve_quietly(layers)?;
        launch.require_room(force)?;
        let sources = Sources::find(layers, &config)?;
        StartingModels::inspect(layers, &config)?.put_sizes_into(&mut config);
        let network = ChessModel::random(&config.model.clone().unwrap_or_default(), 0, &Device::flex())?.network;
        let launches = grid.as_ref().map_or(vec![launch], |grid| grid.launches().collect());
        // The population model and the enriched one have one each, and Maia-1 has its own.
        let caches = if network.architecture().tower.kind.0.name == "maia1" { 3 } else { 2 };
        let mut plan = Self {
            parameters: ChessModel::parameters(&network),
            data: sizes_of(&sources),
            done: Stage::ALL.into_iter().filter(|stage| stage.is_finished_in(&out)).collect(),
            runs: launches.len(),
            stages: Vec::new(),
            cache_bytes: config.cache_bytes().saturating_mul(caches),
            config,
            out,
        };
        drop(network);

        let is_prepared = launch.lent_data().into_iter().chain([plan.out.join("data")]).any(|data| data.exists());
        if !is_prepared && bytes_of_pgn(&sources) > MOST_BYTES_PREPARED {
            launch.lenders()?;
            baselines::open(layers, &plan.config, None, &Device::flex())?;
            tracing::warn!(
                "there is over 2 GiB of PGN, so the players are not checked and nothing is timed; \
                 turn it into a dataset with `playlike prepare`, which the run then uses too"
            );
            return Ok(plan);
        }
        let scratch = tempfile::tempdir()?;
        for (number, launch) in launches.into_iter().enumerate() {
            let run = Run::open_in(
                Placement { grid: grid.as_ref(), scratch: Some(scratch.path()) },
                launch,
                compute,
                progress,
            )?;
            run.check_before(Stage::of_run(&run.config))?;
            let stages = run.try_stages(number == 0)?;
            if number == 0 {
                plan.count(&run.datasets);
                plan.stages = stages;
            }
        }
        Ok(plan)
    }

    fn count(&mut self, Datasets { population, prototypes, test }: &Datasets) {
        for (role, summary) in ROLES.into_iter().zip([population, prototypes, test].map(Dataset::summary)) {
            for size in self.data.iter_mut().filter(|size| size.role == role) {
                (size.games, size.positions) = (Some(summary.games_kept), Some(summary.positions));
            }
        }
    }
}

fn bytes_of_pgn(sources: &Sources) -> u64 {
    let Sources::Files(files) = sources else { return 0 };
    files.iter().flatten().filter(|games| matches!(games, Games::Pgn { .. })).map(Games::size).sum()
}

/// As far as they are known without reading the games.
fn sizes_of(sources: &Sources) -> Vec<DataSize> {
    let of_files = |(role, games): (_, &Option<Games>)| {
        let summary = if let Games::Dataset(dataset) = games.as_ref()? { Some(dataset.summary()) } else { None };
        let (kept, positions) = summary.map(|summary| (summary.games_kept, summary.positions)).unzip();
        Some(DataSize { role, bytes: games.as_ref().map(Games::size), games: kept, positions })
    };
    match sources {
        Sources::Simulated(simulation) => {
            vec![DataSize { role: "simulated", bytes: None, games: Some(simulation.games() as u64), positions: None }]
        }
        Sources::Files(files) => ROLES.into_iter().zip(files.iter()).filter_map(of_files).collect(),
    }
}
