use std::io;

use playlike_core::stored::StoredError;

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
