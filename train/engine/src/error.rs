use std::io;
use std::path::PathBuf;

use playlike_core::stored::StoredError;

use crate::config::Changes;
use crate::stop::GOING_ON;

#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Stored(#[from] StoredError),
    /// An objective could not read its examples.
    #[error(transparent)]
    Examples(Box<dyn std::error::Error + Send + Sync>),
    /// `place` is a file and line, or the `--set` that gave the value.
    #[error("{place}: {problem}")]
    Config { place: String, problem: String },
    #[error("another playlike is working in {0}; wait for it, or give another `--out`")]
    Busy(PathBuf),
    #[error(
        "{folder} was made with other settings ({changes}); give another `--out`, or delete that folder to train it afresh"
    )]
    SettingsChanged { folder: PathBuf, changes: Changes },
    #[error("{0}")]
    Device(String),
    #[error("{0}")]
    Ranks(String),
    /// No fault: the stage was asked to stop, and has been saved.
    #[error("{stage}: stopped and saved after step {step}; {GOING_ON}")]
    Stopped { signal: u8, stage: String, step: u64 },
    #[error(
        "{cause}; make room, and the same command goes on from {}",
        saved_step.map_or(format!("the start of the {stage} stage"), |step| format!("the checkpoint of {stage} step {step}"))
    )]
    CannotSave { cause: io::Error, stage: String, saved_step: Option<u64> },
    #[error("{problem}; lower `{setting}`, which leaves the size of a step as it is")]
    OutOfMemory { problem: String, setting: String },
    #[error(
        "the {stage} stage has diverged by step {step}: {symptom}; lower `{stage}.learning_rate` or set `{stage}.clip_norm`. {kept}"
    )]
    Diverged { stage: String, step: u64, symptom: String, kept: String },
}

impl EngineError {
    pub fn of_examples(cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self::Examples(cause.into())
    }
}
