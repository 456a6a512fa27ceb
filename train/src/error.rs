use std::io;
use std::path::PathBuf;

use playlike_core::stored::StoredError;
use playlike_data::DataError;
use playlike_engine::EngineError;
use playlike_engine::config::Changes;
use playlike_model::ModelError;
use playlike_recipe::FitError;
use playlike_regan::ReganError;

#[derive(Debug, thiserror::Error)]
pub enum TrainError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Stored(#[from] StoredError),
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Engine(#[from] EngineError),
    #[error(transparent)]
    Fit(#[from] FitError),
    #[error(transparent)]
    Regan(#[from] ReganError),
    #[error(
        "an embedding of {0} numbers is too wide for Newton's method and the learned prior; \
         set `adapt.optimiser = \"adam\"`, and give `--no-prior` or take the methods with a prior out of `sweep.methods`"
    )]
    TooWideForNewton(usize),
    #[error(
        "{folder} has no finished {stage} stage; run `playlike train {stage}` or `playlike run` with this config first"
    )]
    StageMissing { folder: PathBuf, stage: String },
    #[error(
        "{} was made with other settings ({changes}); give another `--out` with `--from {run}`, which reuses all \
         that the change does not touch, or delete that folder to train it afresh",
        run.join(stage).display()
    )]
    SettingsChanged { run: PathBuf, stage: String, changes: Changes },
    #[error(
        "{} was made with other settings ({changes}), and has done {done} steps already; put the length back, \
         with `--accept` to end a stopped stage there, or give another `--out` with `--from {run}`",
        run.join(stage).display()
    )]
    PastItsLength { run: PathBuf, stage: String, done: u64, changes: Changes },
    #[error(
        "{folder} has no checkpoint to go on from; put its length back, or give another `--out` and start from it \
         with `{stage}.init_from`"
    )]
    NoCheckpoint { folder: PathBuf, stage: String },
    #[error("{0} has no stage that was stopped, and so nothing to accept; check `--out`, or leave out `--accept`")]
    NothingToAccept(PathBuf),
    #[error("{0} is not a run; give the folder of one, such as runs/NAME")]
    NoRun(PathBuf),
    #[error("{0} is this run's own folder; give the new run another `--out`")]
    FromItself(PathBuf),
    #[error("{0} has no results.json and no metrics.jsonl; give a run folder, or one of those inside a grid's")]
    NothingToCompare(PathBuf),
    #[error(transparent)]
    Table(#[from] playlike_tables::TableError),
    #[error(
        "these {positions} positions would take {gib:.0} GiB as arrays, too much for this machine; encode them in parts"
    )]
    TooManyToEncode { positions: usize, gib: f64 },
    #[error(transparent)]
    Compare(#[from] playlike_eval::CompareError),
    #[error("{path} is not {kind}, and would be lost; write somewhere else, or replace it with `--force`")]
    OtherKind { path: PathBuf, kind: String },
    #[error(
        "this model has no prototype matcher; use a run's `matcher` model, or start from the rating with `--init strength`"
    )]
    NoMatcher,
    #[error("this model has no prototype matcher; give a gallery or some player files with `--among`")]
    NoCandidates,
    #[error("{} is a gallery and {} is not, so their scores cannot be compared; give one kind", .0[0].display(), .0[1].display())]
    MixedCandidates([PathBuf; 2]),
    #[error(
        "the likelihood matcher needs a model with prototypes, and with `tokens = \"squares\"`; set `adapt.matcher = \"network\"`, and take `likelihood-init` out of `sweep.methods`"
    )]
    NoLikelihoodMatcher,
    #[error("this player file was fitted to `maia1-plus`, which also needs Maia-2200; run `playlike fetch maia1`")]
    NeedsMaia2200,
    #[error("{0} has no player files; make them with `playlike adapt --players FILE --out DIR`")]
    NoPlayerFiles(PathBuf),
    #[error(
        "{0} is a pretrained model that is used as it is, and cannot be trained on, converted or exported; \
         build on it with `model.tower.kind`"
    )]
    Pretrained(PathBuf),
    #[error("{player:?} was fitted with the values of {engine}: {problem}. `--no-engine` goes without")]
    NeedsEngine { player: String, engine: String, problem: Box<ReganError> },
    #[error("{0:?} has only one game, and a profile learns from some and tests on others; bring 50 or more")]
    OneGame(String),
    /// What a predictor lacks or what failed it, and the remedy.
    #[error("{0}")]
    Prediction(String),
}
