use std::io;
use std::path::PathBuf;

use playlike_core::stored::StoredError;
use playlike_data::DataError;
use playlike_uci::DriverError;

#[derive(Debug, thiserror::Error)]
pub enum ReganError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Stored(#[from] StoredError),
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(
        "a chess engine is needed, and there is no `stockfish` on PATH or in /usr/games; install it \
         (`apt install stockfish`, `brew install stockfish`, or from stockfishchess.org), or name one with `--engine`"
    )]
    NoEngine,
    #[error(
        "{program} does not work as a UCI engine ({problem}); give `--engine` the path of one, \
         such as Stockfish (`apt install stockfish`, or from stockfishchess.org)"
    )]
    BadEngine { program: PathBuf, problem: DriverError },
    #[error("{engine} gives at most {most} lines (MultiPV), and a position has {moves} moves; use another `--engine`")]
    TooFewLines { engine: String, most: usize, moves: usize },
    #[error(
        "the engine failed on the positions that are named above. All others so far are saved; \
         run this again, perhaps with a longer `--timeout`"
    )]
    EngineFailed,
    #[error("the engine failed ({0}); check that it works, or name another with `--engine`")]
    EngineStopped(String),
    #[error("{path} holds an analysis {has}, not {wanted}; give `--analysis` another file, or ask for what it holds")]
    OtherAnalysis { path: PathBuf, has: String, wanted: String },
    #[error("{path}:{line}: this record is damaged ({problem}); delete the line, and its position is analysed again")]
    DamagedRecord { path: PathBuf, line: usize, problem: String },
    #[error(
        "{path}:1: this header is damaged ({problem}); put in its place the first line of another analysis \
         with the same engine, mode and depth, and the records are kept"
    )]
    DamagedHeader { path: PathBuf, problem: String },
    #[error("{newer}. If no newer one wrote it, {path}:1 is damaged; put a like analysis's first line in its place")]
    NewerOrDamaged { newer: StoredError, path: PathBuf },
    #[error("another playlike is writing to {0}; wait for it, or divide the work with `--shard`")]
    Busy(PathBuf),
    #[error("{0} is a Single-PV analysis, which values too few moves for the model; give `--analysis` another file")]
    SinglePv(PathBuf),
    #[error("none of these games is from the `--site` that was asked for; give another, or none")]
    NoGamesOfSite,
    #[error("no turn is left of {turns} (excluded: {causes}); bring more games, or loosen those rules")]
    NoTurns { turns: u64, causes: String },
    #[error("the {method} fit failed: {problem}; bring more games, or try `--method {instead}`")]
    FitFailed { method: String, problem: String, instead: &'static str },
    #[error("cannot calibrate: {0}")]
    CannotCalibrate(String),
    #[error(
        "{calibration} is for {has}, and this analysis has {found}. Constants do not carry over: use those settings, \
         or make your own with `playlike regan fit GAMES --analysis FILE --by-rating --out calibration.json` \
         and give `--calibration calibration.json`"
    )]
    OtherCalibration { calibration: String, has: String, found: String },
    #[error("screening compares players with each other, and {0}; bring a tournament's games")]
    CannotScreen(String),
    #[error("these games have no {0} among the turns that were read; give `--turn` as GAME:MOVE, such as 5:29w")]
    NoSuchTurn(String),
}
