//! What a run would do, found without writing anything.

use std::path::{Path, PathBuf};

use burn::tensor::Device;
use playlike_core::progress::Progress;
use playlike_data::{DataError, Games};
use playlike_model::ChessModel;
use serde::Serialize;

use super::data::{ROLES, Sources};
use super::starting_models::StartingModels;
use super::{Grid, Stage, baselines, run_folder};
use crate::TrainError;
use crate::config::{Config, Layers};
use crate::models::load_network;

/// PGN up to this size is read through to count it, which takes some seconds.
const MAX_BYTES_COUNTED: u64 = 64 << 20;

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
    pub fn new(layers: &Layers, out: Option<&Path>, progress: &dyn Progress) -> Result<Self, TrainError> {
        let config = Config::resolve(layers)?;
        let sources = Sources::find(layers, &config)?;
        StartingModels::inspect(layers, &config)?;
        baselines::open(layers, &config, None, &Device::flex())?;

        let model = match &config.population.init_from {
            Some(path) => load_network(path, &Device::flex())?.with_prototypes(Vec::new()),
            None => ChessModel::random(&config.model.clone().unwrap_or_default(), 0, &Device::flex())?,
        };
        let data = match sources {
            Sources::Simulated(simulation) => {
                vec![DataSize {
                    role: "simulated",
                    bytes: None,
                    games: Some(simulation.games() as u64),
                    positions: None,
                }]
            }
            Sources::Files(files) => {
                let given = ROLES.into_iter().zip(*files).filter_map(|(role, games)| Some((role, games?)));
                given.map(|(role, games)| measure(role, &games, progress)).collect::<Result<_, _>>()?
            }
        };
        let runs = Grid::of(layers, out)?.map_or(1, |grid| grid.runs());
        let out = run_folder(layers, &config, out);
        let done = Stage::ALL.into_iter().filter(|stage| ChessModel::is_at(&out.join(stage.to_string()))).collect();
        Ok(Self { config, out, parameters: ChessModel::parameters(&model.network), data, done, runs })
    }
}

fn measure(role: &'static str, games: &Games, progress: &dyn Progress) -> Result<DataSize, DataError> {
    let counts = match games {
        Games::Dataset(dataset) => Some((dataset.summary().games_kept, dataset.summary().positions)),
        Games::Pgn { rules, .. } if games.size() <= MAX_BYTES_COUNTED => {
            let (mut kept, mut positions) = (0, 0);
            games.for_each(progress, &mut |game| {
                kept += 1;
                positions += rules.filter.scored_plies(&game, None).count() as u64;
                Ok(())
            })?;
            Some((kept, positions))
        }
        Games::Pgn { .. } => None,
    };
    let (kept, positions) = counts.unzip();
    Ok(DataSize { role, bytes: Some(games.size()), games: kept, positions })
}
