//! A sweep's results, and their files in the run folder.

use std::path::PathBuf;

use playlike_encoding::Rating;
use playlike_encoding::stored::{Format, write_whole};
use playlike_eval::{Method, Metrics, PlayerScores, Row, rows, rows_as_csv};
use playlike_model::{Frozen, Weights};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Run;
use super::sweep::Sweep;
use crate::TrainError;

const FORMAT: Format = Format { name: "playlike-results", version: 1 };

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Results {
    pub rows: Vec<Row>,
    /// The path of an HTML report, where one is written.
    pub report: Option<PathBuf>,
    /// Whether the players were made by the simulator.
    pub simulated: bool,
    pub players: Vec<PlayerResults>,
    /// All that the figures depend on.
    settings: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlayerResults {
    name: String,
    rating: Rating,
    rows: Vec<PlayerRow>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct PlayerRow {
    method: Method,
    budget: usize,
    #[serde(flatten)]
    metrics: Metrics,
}

impl From<PlayerScores> for PlayerResults {
    fn from(PlayerScores { name, rating, scores }: PlayerScores) -> Self {
        let rows = scores.iter().map(|(&(budget, method), scores)| PlayerRow {
            method,
            budget,
            metrics: scores.total().metrics(),
        });
        Self { name, rating, rows: rows.collect() }
    }
}

impl Run<'_> {
    /// The folder's results if they are of these models and settings, and else those of a new sweep.
    pub(super) fn results_of(
        &self,
        population: Option<&Frozen>,
        enriched: Option<&Frozen>,
    ) -> Result<Results, TrainError> {
        let Self { config, players, .. } = self;
        let matcher = enriched.and_then(|frozen| frozen.model().matcher.as_ref());
        let settings = json!({
            "seed": config.seed,
            "population": population.map(|frozen| frozen.model().checksum()),
            "enriched": enriched.map(|frozen| frozen.model().checksum()),
            "matcher": matcher.map(|matcher| Weights::of(matcher).checksum()),
            "games": players.test_games.checksum(),
            "test": { "names": players.test, "positions": config.test.positions },
            "adapt": config.adapt,
            "unfrozen": config.unfrozen,
            "sweep": config.sweep,
        });
        let [json, csv] = self.results_files("results");
        let earlier: Option<Results> = json.exists().then(|| FORMAT.read(&json)).transpose()?;
        if let Some(earlier) = earlier.filter(|earlier| earlier.settings == settings) {
            return Ok(earlier);
        }

        self.record_config()?;
        let scores = Sweep { run: self, population, enriched }.scores()?;
        let results = Results {
            rows: rows(&scores),
            report: None,
            simulated: config.data.simulate.is_some(),
            players: scores.into_iter().map(PlayerResults::from).collect(),
            settings,
        };
        if json.exists() {
            self.set_earlier_results_aside()?;
        }
        write_whole(&csv, &rows_as_csv(&results.rows)?)?;
        FORMAT.write(&json, &results)?;
        Ok(results)
    }

    fn results_files(&self, stem: &str) -> [PathBuf; 2] {
        ["json", "csv"].map(|ending| self.folder.join(format!("{stem}.{ending}")))
    }

    fn set_earlier_results_aside(&self) -> Result<(), TrainError> {
        let mut names = (1_u64..).map(|number| self.results_files(&format!("results.{number}")));
        let free = names.find(|[json, _]| !json.exists()).expect("there is no last number");
        tracing::info!("the results of the earlier settings move to {}", free[0].display());
        for (old, new) in self.results_files("results").iter().zip(&free).filter(|(old, _)| old.exists()) {
            fs_err::rename(old, new)?;
        }
        Ok(())
    }
}
