//! From a config's `[data]` to three datasets.
//!
//! What a run derives goes in a folder named after a checksum of what it came from. So it is found
//! again while that is unchanged, and is never overwritten.

use std::path::{Path, PathBuf};

use playlike_core::progress::Progress;
use playlike_core::seed::Seed;
use playlike_data::Games;
use playlike_data::dataset::Dataset;
use playlike_data::players::Roster;
use playlike_data::simulate::Simulation;

use super::reuse::DataFolder;
use crate::TrainError;
use crate::config::{Config, Layers};

pub const ROLES: [&str; 3] = ["population", "prototypes", "test"];

pub enum Sources {
    Simulated(Simulation),
    /// By role. `None` stands for the population's games.
    Files(Box<[Option<Games>; 3]>),
}

pub struct Datasets {
    pub population: Dataset,
    pub prototypes: Dataset,
    pub test: Dataset,
}

impl Datasets {
    /// Knows these players under every spelling that any of the datasets has for them.
    pub fn roster_of(&self, names: &[String]) -> Roster {
        Roster::with_spellings(names, [&self.population, &self.prototypes, &self.test])
    }

    /// Whether any of these people plays in the population's or the prototypes' games.
    pub fn train_on_any(&self, names: &[String]) -> Result<bool, TrainError> {
        let (roster, mut is_found) = (self.roster_of(names), false);
        for dataset in [&self.population, &self.prototypes].into_iter().filter(|_| !names.is_empty()) {
            dataset.for_each_player(&mut |player| is_found |= roster.place_of(&player.name).is_some())?;
        }
        Ok(is_found)
    }
}

impl Sources {
    /// Checks that the files exist, and reads none of them.
    pub fn find(layers: &Layers, config: &Config) -> Result<Self, TrainError> {
        let data = &config.data;
        if let Some(simulation) = &data.simulate {
            return Ok(Self::Simulated(simulation.clone()));
        }
        if data.population.is_empty() {
            return Err(layers
                .error("data.population", "name the games to train on, such as [\"games.pgn.zst\"]")
                .into());
        }
        if !data.dir.is_dir() {
            let problem = format!(
                "there is no folder {}; give the games' folder with `--set data.dir=FOLDER`",
                data.dir.display()
            );
            return Err(layers.error("data.dir", problem).into());
        }
        let open = |role: &str, paths: &[PathBuf]| {
            let paths: Vec<PathBuf> = paths.iter().map(|path| data.dir.join(path)).collect();
            let games = (!paths.is_empty()).then(|| Games::open(&paths, &data.selection())).transpose();
            games.map_err(|problem| layers.error(&format!("data.{role}"), problem))
        };
        let [population, prototypes, test] = ROLES;
        let files = [open(population, &data.population)?, open(prototypes, &data.prototypes)?, open(test, &data.test)?];
        Ok(Self::Files(Box::new(files)))
    }

    pub fn prepare(
        self,
        config: &Config,
        folder: &DataFolder,
        progress: &dyn Progress,
    ) -> Result<Datasets, TrainError> {
        let files = match self {
            Self::Files(files) => *files,
            Self::Simulated(simulation) => simulate(&simulation, config, folder)?,
        };
        let mut datasets: Vec<Dataset> = Vec::new();
        for (role, games) in ROLES.into_iter().zip(files) {
            datasets.push(match games {
                Some(games) => dataset_of(games, role, folder, progress)?,
                None => datasets[0].clone(),
            });
        }
        let [population, prototypes, test] = datasets.try_into().expect("there are three roles");
        Ok(Datasets { population, prototypes, test })
    }
}

fn dataset_of(games: Games, role: &str, folder: &DataFolder, progress: &dyn Progress) -> Result<Dataset, TrainError> {
    if let Games::Dataset(dataset) = games {
        return Ok(dataset);
    }
    let folder = folder.find(role, &games.checksum()?, Dataset::is_at)?;
    if Dataset::is_at(&folder) {
        return Ok(Dataset::open(&folder)?);
    }
    let dataset = games.prepare(&folder, progress)?;
    let summary = dataset.summary();
    summary.log();
    tracing::info!("{role}: {} games, {} positions", summary.games_kept, summary.positions);
    Ok(dataset)
}

fn simulate(simulation: &Simulation, config: &Config, folder: &DataFolder) -> Result<[Option<Games>; 3], TrainError> {
    let is_whole = |folder: &Path| Simulation::FILES.iter().all(|file| folder.join(file).exists());
    let folder = folder.find("simulated", &format!("{simulation:?} {}", config.seed), is_whole)?;
    if !is_whole(&folder) {
        tracing::info!("simulating {} games", simulation.games());
        simulation.write(&folder, Seed(config.seed))?;
    }
    let [population, prototypes, test] =
        Simulation::FILES.map(|file| Games::open(&[folder.join(file)], &config.data.selection()));
    Ok([Some(population?), Some(prototypes?), Some(test?)])
}
