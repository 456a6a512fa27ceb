use std::io;
use std::path::PathBuf;

use playlike_encoding::stored::StoredError;

use crate::{Rules, SkipCause};

#[derive(Debug, thiserror::Error)]
pub enum DataError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Stored(#[from] StoredError),
    #[error("{0} does not exist; give PGN files, folders of them, or a dataset made by `playlike prepare`")]
    Missing(PathBuf),
    #[error("{0} holds no .pgn, .pgn.zst, .pgn.gz or .pgn.bz2 file, and is not a dataset; check the path")]
    EmptyFolder(PathBuf),
    #[error("{0} is a dataset, which cannot be read together with other games; give it alone")]
    DatasetAmongOthers(PathBuf),
    #[error("{path}:{line}: cannot read on ({cause}); the file may be damaged, so fetch it again")]
    Unreadable { path: PathBuf, line: u64, cause: io::Error },
    #[error("{0} holds no PGN game (none of its lines is a tag such as [White \"name\"]); export the games as PGN")]
    NoGames(String),
    #[error("none of the {read} games in {games} can be used; most were skipped as `{cause}`: {}{example}", cause.advice())]
    NothingKept { games: String, read: u64, cause: SkipCause, example: String },
    #[error("{path} was prepared with {prepared}, not {asked}; ask for the same, or prepare it again from the PGN")]
    OtherRules { path: PathBuf, prepared: Rules, asked: Rules },
    #[error("{0} already holds files; give an empty or new folder for the dataset")]
    Occupied(PathBuf),
    #[error("{0} holds the games that are being read; write to another file")]
    OutputIsInput(PathBuf),
    #[error("no usable game in {games} has a player called {name:?}; the nearest names are {nearest:?}")]
    UnknownPlayer { name: String, games: String, nearest: Vec<String> },
    #[error(
        "{player:?} has {available} usable positions, and {needed} are needed; bring more games, or ask for fewer positions"
    )]
    TooFewPositions { player: String, available: usize, needed: usize },
    #[error("{0} has no position left to train on; bring more games, or lower `data.validation_share`")]
    NothingToTrainOn(PathBuf),
}
