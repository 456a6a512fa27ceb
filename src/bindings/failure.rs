//! Errors, sorted by what a caller can do about them.

use std::error::Error;
use std::io::{self, ErrorKind};

use playlike_core::stored::StoredError;
use playlike_core::text::printable;
use playlike_data::DataError;
use playlike_engine::EngineError;
use playlike_model::ModelError;
use playlike_tables::TableError;
use playlike_train::TrainError;

/// Each is named as its exception is, without `Error`.
#[derive(Clone, Copy, Debug)]
pub enum FailureKind {
    Config,
    Data,
    Device,
    Engine,
    File,
    MissingFile,
    Model,
    Training,
    Internal,
}

#[derive(Debug)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

impl Failure {
    pub(super) fn new(kind: FailureKind, message: impl ToString) -> Self {
        Self { kind, message: printable(&message.to_string()) }
    }

    pub(super) fn of_settings(problem: impl ToString) -> Self {
        Self::new(FailureKind::Config, problem)
    }
}

impl<E: Into<TrainError>> From<E> for Failure {
    fn from(error: E) -> Self {
        let error = error.into();
        Self::new(of_train(&error), error)
    }
}

impl From<crate::Error> for Failure {
    fn from(error: crate::Error) -> Self {
        let cause: &dyn Error = error.cause();
        let kind = cause.downcast_ref().map(of_train).or(cause.downcast_ref().map(of_engine));
        let kind = kind.or(cause.downcast_ref().map(of_model)).or(cause.downcast_ref().map(of_io));
        Self::new(kind.unwrap_or(FailureKind::Model), error)
    }
}

fn of_train(error: &TrainError) -> FailureKind {
    use TrainError::*;
    match error {
        Io(error) | Data(DataError::Io(error)) | Table(TableError::Io(error)) => of_io(error),
        Stored(error) => of_stored(error),
        Data(DataError::Missing(_)) => FailureKind::MissingFile,
        Data(_) | Table(_) | OneGame(_) | TooManyToEncode { .. } | Compare(_) | Prediction(_) => FailureKind::Data,
        Model(error) => of_model(error),
        NoMatcher | NoCandidates | NoLikelihoodMatcher | NeedsMaia2200 | Pretrained(_) => FailureKind::Model,
        Engine(error) => of_engine(error),
        Fit(_) => FailureKind::Training,
        Regan(_) | NeedsEngine { .. } => FailureKind::Engine,
        OtherKind { .. } | NoPlayerFiles(_) => FailureKind::File,
        _ => FailureKind::Config,
    }
}

fn of_engine(error: &EngineError) -> FailureKind {
    match error {
        EngineError::Io(error) => of_io(error),
        EngineError::Stored(error) => of_stored(error),
        EngineError::Examples(_) => FailureKind::Data,
        EngineError::Config { .. } | EngineError::SettingsChanged { .. } => FailureKind::Config,
        EngineError::Device(_) | EngineError::OutOfMemory { .. } => FailureKind::Device,
        EngineError::Busy(_) | EngineError::CannotSave { .. } => FailureKind::File,
        EngineError::Ranks(_) | EngineError::Stopped { .. } | EngineError::Diverged { .. } => FailureKind::Training,
    }
}

fn of_model(error: &ModelError) -> FailureKind {
    match error {
        ModelError::Io(error) => of_io(error),
        ModelError::Stored(error) => of_stored(error),
        _ => FailureKind::Model,
    }
}

fn of_stored(error: &StoredError) -> FailureKind {
    if let StoredError::Io(error) = error { of_io(error) } else { FailureKind::File }
}

fn of_io(error: &io::Error) -> FailureKind {
    if error.kind() == ErrorKind::NotFound { FailureKind::MissingFile } else { FailureKind::File }
}
