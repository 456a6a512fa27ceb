//! Games as a table of positions, as a dataset, and as training batches.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Mutex;

use playlike_chess::{Attributed, Rating};
use playlike_core::Shard;
use playlike_core::seed::Seed;
use playlike_data::batches::{Conditioning, Split, SplitFilter, Stream};
use playlike_data::dataset::Dataset;
use playlike_data::players::Roster;
use playlike_data::{DataError, Games, PlyFilter, Selection};
use playlike_engine::memory::host_bytes;
use playlike_tables::{decision_arrays, position_table};
use playlike_train::TrainError;
use playlike_train::test_positions::TestPositions;
use serde::Deserialize;
use serde_json::{Value, json};

use super::job::require_same_process;
use super::{Failure, FailureKind, NamedArray, RecordBatch, Watch, parse};

/// Such a batch takes 1.7 GB.
const LARGEST_BATCH: usize = 1 << 18;

#[derive(Deserialize)]
pub(super) struct GivenGames {
    paths: Vec<PathBuf>,
    selection: Selection,
}

impl GivenGames {
    pub fn open(&self) -> Result<Games, Failure> {
        if self.paths.is_empty() {
            return Err(Failure::new(FailureKind::Data, "the list of games is empty; check how it was made"));
        }
        let Selection { assume_rating, min_ply, .. } = self.selection;
        if assume_rating.is_some_and(|rating| !(Rating(1)..=Rating::MAX).contains(&rating)) {
            return Err(Failure::of_settings(format!("`assume_rating` must be from 1 to {}", Rating::MAX.0)));
        }
        if min_ply.is_some_and(|ply| ply > PlyFilter::LAST_PLY) {
            return Err(Failure::of_settings(format!("`min_ply` must be at most {}", PlyFilter::LAST_PLY)));
        }
        Ok(Games::open(&self.paths, &self.selection)?)
    }
}

pub fn positions(request: &str, watch: &Watch) -> Result<Vec<RecordBatch>, Failure> {
    #[derive(Deserialize)]
    struct Request {
        games: GivenGames,
        player: Vec<String>,
        last: Option<NonZeroUsize>,
    }
    let Request { games, player, last } = parse(request)?;
    let games = games.open()?;
    let player = (!player.is_empty()).then(|| games.history(&player, watch)).transpose()?;
    // Running out of memory would end the process.
    let (mut batches, mut bytes, room) = (Vec::new(), 0, host_bytes() as usize / 2);
    TestPositions { games: &games, player, last }.for_each(watch, &mut |part: &Attributed| {
        bytes += batches.push_mut(position_table(part)).get_array_memory_size();
        match room > 0 && bytes > room {
            true => Err(TrainError::Data(DataError::PastLimit {
                place: games.to_string(),
                limit: "its table takes half of this machine's memory",
                remedy: "give `player` or `last`, or train with `batches`",
            })),
            false => Ok(()),
        }
    })?;
    Ok(batches)
}

pub fn prepare(request: &str, watch: &Watch) -> Result<Value, Failure> {
    #[derive(Deserialize)]
    struct Request {
        games: GivenGames,
        out: PathBuf,
    }
    let Request { games, out } = parse(request)?;
    let dataset = games.open()?.prepare(&out, watch)?;
    let summary = dataset.summary();
    summary.log();
    Ok(json!({ "games_read": summary.games_read, "games_kept": summary.games_kept, "positions": summary.positions }))
}

type Arrays = Result<Vec<NamedArray>, DataError>;

/// One epoch, of which the next batches are made in the background.
pub struct Batches(Mutex<Box<dyn Iterator<Item = Arrays> + Send>>);

#[derive(Deserialize)]
struct BatchRequest {
    dataset: PathBuf,
    batch_size: NonZeroUsize,
    seed: u64,
    epoch: u64,
    rank: u64,
    world_size: u64,
    split: Part,
    validation_share: f64,
    exclude: Vec<String>,
    openings: bool,
    shuffle_games: NonZeroUsize,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Part {
    All,
    Train,
    Validation,
}

impl Batches {
    pub fn open(request: &str) -> Result<Self, Failure> {
        let BatchRequest {
            dataset,
            batch_size,
            seed,
            epoch,
            rank,
            world_size,
            split,
            validation_share,
            exclude,
            openings,
            shuffle_games,
        } = parse(request)?;
        let part = Shard::new(rank, world_size).ok_or_else(|| {
            Failure::of_settings("`rank` counts from 0, and must be below `world_size`, which is at most 100,000")
        })?;
        if batch_size.get() > LARGEST_BATCH {
            return Err(Failure::of_settings(format!("`batch_size` must be at most {LARGEST_BATCH}")));
        }
        if !(0.0..1.0).contains(&validation_share) {
            return Err(Failure::of_settings("`validation_share` must be at least 0 and below 1"));
        }
        let Games::Dataset(dataset) = Games::open(std::slice::from_ref(&dataset), &Selection::default())? else {
            let problem = format!("{} is no dataset; make one of it with `playlike.prepare`", dataset.display());
            return Err(Failure::new(FailureKind::Data, problem));
        };
        // A mistyped name would leave its person in the training games.
        exclude.iter().try_for_each(|name| Dataset::history(&dataset, name).map(drop))?;
        let split_filter = SplitFilter {
            conditioning: Conditioning::Population,
            rating_bins: Default::default(),
            test_players: Roster::with_spellings(&exclude, [&dataset]),
            validation_share: if split == Part::All { 0.0 } else { validation_share },
            openings,
        };
        let stream = Stream { dataset, split_filter, balance: None, shuffle_games, seed: Seed(seed), part };
        let split = if split == Part::Validation { Split::Validation } else { Split::Training };
        let mut batches = stream.epoch(epoch, split, batch_size, decision_arrays).peekable();
        if batches.peek().is_none() {
            let problem = "has no batch for every rank; check `split`, `validation_share`, `exclude` and `world_size`";
            return Err(Failure::new(FailureKind::Data, format!("{} {problem}", stream.dataset.folder().display())));
        }
        Ok(Self(Mutex::new(Box::new(batches))))
    }

    pub fn next_batch(&self) -> Result<Option<Vec<NamedArray>>, Failure> {
        require_same_process()?;
        Watch::default().guard(|_| Ok(self.0.lock().expect("an earlier batch failed").next().transpose()?))
    }
}
