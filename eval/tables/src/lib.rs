//! Positions and predictions as Arrow tables and as arrays, for other people's models. `docs/python.md` has the columns.

mod arrays;
mod columns;
mod error;
mod external;
mod file;
mod read;
mod write;

pub use arrays::{decision_arrays, predictions_of_logits, situation_arrays};
pub use arrow_array::RecordBatch;
pub use columns::{Rows, Table};
pub use error::TableError;
pub use external::External;
pub use file::PredictionFile;
pub use write::{forecast_table, position_table};
