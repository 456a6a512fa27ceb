use std::io;
use std::path::PathBuf;

use playlike_core::stored::StoredError;

use crate::{Rules, SkipCause};

#[derive(Debug, thiserror::Error)]
pub enum DataError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Stored(#[from] StoredError),
    #[error("{0} does not exist; give PGN files, folders of them, or a dataset made by `playlike prepare`")]
    Missing(PathBuf),
    #[error("{path} holds no file of games, and is not a dataset; check the path{notes}")]
    EmptyFolder { path: PathBuf, notes: String },
    #[error(
        "{0} is a dataset, which cannot be read together with other games; give it alone, \
         or add them to it with `playlike prepare GAMES --out {0} --append`"
    )]
    DatasetAmongOthers(PathBuf),
    #[error(
        "{path} is a {kind} archive; unpack it first, or pipe `{command} FILE` into playlike and give - as the games"
    )]
    OtherArchive { path: PathBuf, kind: &'static str, command: &'static str },
    #[error("{path} is a zip that needs {feature}, so playlike cannot read it; unpack it first")]
    UnsupportedZip { path: PathBuf, feature: String },
    #[error("{path} is a damaged archive ({cause}); fetch it again, or unpack what can be saved")]
    DamagedArchive { path: PathBuf, cause: String },
    #[error("{path} is a zip that could not be copied to the temporary folder ({cause}); give it as a file of its own")]
    NotSpooled { path: PathBuf, cause: io::Error },
    #[error("{path}:{line}: not valid JSON ({cause}); mend that line, or fetch the file again")]
    InvalidJson { path: PathBuf, line: u64, cause: String },
    #[error("{place}: {limit}, which is the limit; {remedy}")]
    PastLimit { place: String, limit: &'static str, remedy: &'static str },
    #[error("{path} holds no games: {why}")]
    OtherContent { path: String, why: String },
    #[error("{path}:{line}: no game begins in the next {mib} MiB, which is the limit; check that the file is PGN")]
    Gameless { path: PathBuf, line: u64, mib: usize },
    #[error("{path}:{line}: cannot read on ({cause}); the file may be damaged, so fetch it again")]
    Unreadable { path: PathBuf, line: u64, cause: io::Error },
    #[error("{0} holds no PGN game (no tag such as [White \"name\"], and no line of moves); export the games as PGN")]
    NoGames(String),
    #[error("no game in {games} can be used ({read} read); the main cause is `{cause}`: {}{example}", cause.advice())]
    NothingKept { games: String, read: u64, cause: SkipCause, example: String },
    #[error("{path} was prepared with {prepared}, not {asked}; ask for the same, or prepare it again from the PGN")]
    OtherRules { path: PathBuf, prepared: Box<Rules>, asked: Box<Rules> },
    #[error("{0} already holds files; give an empty or new folder for the dataset")]
    Occupied(PathBuf),
    #[error("{0} already holds a dataset; add these games to it with `--append`, or give a new folder")]
    DatasetExists(PathBuf),
    #[error("only PGN can be added to a dataset, and {0} is a dataset itself; give the files that it was made from")]
    AppendsDataset(PathBuf),
    #[error("{0} cannot be divided among shards; give `--shard 0/1` to do the whole in one job")]
    CannotShard(&'static str),
    #[error(
        "{0} was made from other games, rules or number of shards; \
         give what its shard was given, or delete the parts to start afresh"
    )]
    OtherPart(PathBuf),
    #[error("another playlike is writing to {0}; wait for it to end")]
    Busy(PathBuf),
    #[error("{0} is not finished; run the same `playlike prepare` again, and it goes on from where it stopped")]
    Unfinished(PathBuf),
    #[error(
        "preparing {folder} was interrupted in {file}, and these are other games; \
         give the same files to go on (but no pipe that was read to its end), or delete {to_delete} to start afresh"
    )]
    OtherGames { folder: PathBuf, file: String, to_delete: PathBuf },
    #[error("{0} does not begin with the games that were read from it before")]
    NotAtBookmark(PathBuf),
    #[error("{0} holds the games that are being read; write to another file")]
    OutputIsInput(PathBuf),
    #[error("no usable game in {games} has a player called {name:?}; {suggestions}")]
    UnknownPlayer { name: String, games: String, suggestions: String },
    #[error(
        "{games} has not just one name that is in every game; say whose moves to use, with `--player NAME`{frequent}"
    )]
    WhichPlayer { games: String, frequent: String },
    #[error(
        "{player:?} has {available} usable positions, and {needed} are needed; bring more games, or ask for fewer positions"
    )]
    TooFewPositions { player: String, available: usize, needed: usize },
    #[error("{0} has no position left to train on; bring more games, or lower `data.validation_share`")]
    NothingToTrainOn(PathBuf),
}
