use std::io;

use playlike_core::stored::StoredError;

#[derive(Debug, thiserror::Error)]
pub enum TableError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Stored(#[from] StoredError),
    #[error("{table}: {problem}")]
    Table { table: String, problem: String },
    /// Rows count from 0, as in Python.
    #[error("{table}, row {row}: {problem}")]
    Row { table: String, row: usize, problem: String },
}
