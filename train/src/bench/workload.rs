//! The games that a benchmark works on.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use playlike_chess::Decision;
use playlike_chess::shakmaty::EnPassantMode;
use playlike_chess::shakmaty::fen::Fen;
use playlike_chess::shakmaty::uci::UciMove;
use playlike_core::progress::Silent;
use playlike_core::seed::Seed;
use playlike_core::stored::PendingFile;
use playlike_data::batches::{Conditioning, SplitFilter, Stream};
use playlike_data::dataset::Dataset;
use playlike_data::players::Roster;
use playlike_data::{Filter, Games, Selection, Window, simulate};
use tempfile::TempDir;

use crate::TrainError;
use crate::config::Config;
use crate::outputs::FileKind;

const SIMULATED_GAMES: usize = 2000;
/// About 20 games: the paper's smallest budget.
const POSITIONS: usize = 800;
const GAMES_FILE: &str = "simulated.pgn.zst";
const POSITIONS_FILE: &str = "positions.csv";

pub struct Workload {
    games: Games,
    dataset: OnceCell<Dataset>,
    scratch: TempDir,
}

impl Workload {
    /// Without `paths`, simulated games in the form of a Lichess archive, which `keep` is given if it is named.
    pub fn new(paths: &[PathBuf], filter: Option<Filter>, keep: Option<&Path>) -> Result<Self, TrainError> {
        let (scratch, mut paths) = (TempDir::with_prefix("playlike-bench-")?, paths.to_vec());
        if paths.is_empty() {
            paths.push(keep.unwrap_or(scratch.path()).join(GAMES_FILE));
            simulate::write_archive(&paths[0], SIMULATED_GAMES, Seed(0))?;
        }
        let workload = Self {
            games: Games::open(&paths, &Selection { filter, ..Selection::default() })?,
            dataset: OnceCell::new(),
            scratch,
        };
        keep.map_or(Ok(()), |folder| workload.write_positions(&folder.join(POSITIONS_FILE)))?;
        Ok(workload)
    }

    /// What [`Self::new`] writes to `keep`.
    pub fn files_kept(is_simulated: bool) -> impl Iterator<Item = (&'static str, FileKind)> {
        [(POSITIONS_FILE, FileKind::Positions)]
            .into_iter()
            .chain(is_simulated.then_some((GAMES_FILE, FileKind::SimulatedGames)))
    }

    pub(super) fn games(&self) -> &Games {
        &self.games
    }

    /// A new, empty folder.
    pub(super) fn folder(&self) -> Result<TempDir, TrainError> {
        Ok(TempDir::new_in(&self.scratch)?)
    }

    fn dataset(&self) -> Result<&Dataset, TrainError> {
        if let Some(dataset) = self.dataset.get() {
            return Ok(dataset);
        }
        let dataset = self.games.prepare(&self.scratch.path().join("dataset"), &Silent)?;
        Ok(self.dataset.get_or_init(|| dataset))
    }

    pub(super) fn stream(&self, config: &Config) -> Result<Stream, TrainError> {
        let test_players = Roster::new(&Vec::<String>::new());
        let split_filter = SplitFilter {
            conditioning: Conditioning::Population,
            rating_bins: config.model.clone().unwrap_or_default().rating_bins,
            test_players,
            validation_share: 0.0,
            openings: false,
        };
        Ok(Stream {
            dataset: self.dataset()?.clone(),
            split_filter,
            balance: None,
            shuffle_games: config.data.shuffle_games,
            seed: Seed(0),
            part: Default::default(),
        })
    }

    /// The latest of whoever has the most.
    pub(super) fn decisions(&self) -> Result<Vec<Decision>, TrainError> {
        let dataset = self.dataset()?;
        let mut busiest = (0, String::new());
        dataset.for_each_player(&mut |player| {
            if player.positions >= busiest.0 {
                busiest = (player.positions, player.name.clone());
            }
        })?;
        Ok(dataset.history(&busiest.1)?.decisions(Window::Recent, POSITIONS))
    }

    fn write_positions(&self, path: &Path) -> Result<(), TrainError> {
        let mut sheet = csv::Writer::from_writer(PendingFile::create(path)?);
        let header = ["board", "move", "active_elo", "opponent_elo"].map(String::from);
        let row = |Decision { situation, played, .. }: Decision| {
            let [rating, opponent] = [situation.rating, situation.opponent_rating].map(|rating| rating.0.to_string());
            let fen = Fen::from_position(&situation.position, EnPassantMode::Legal);
            [fen.to_string(), UciMove::from_standard(played).to_string(), rating, opponent]
        };
        for record in [header].into_iter().chain(self.decisions()?.into_iter().map(row)) {
            sheet.write_record(record).map_err(std::io::Error::from)?;
        }
        Ok(sheet.into_inner().map_err(|error| error.into_error())?.commit()?)
    }
}
