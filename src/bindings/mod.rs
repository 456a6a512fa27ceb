//! What the Python package calls. It is no part of the library's interface, and may change in any release: its
//! tables are Arrow's, whose crates break their own interface four times a year.
//!
//! Settings come, and results go, as JSON with the keys of the command's.

mod adapting;
mod failure;
mod games;
mod job;
mod log;
mod predicting;
mod runs;
mod scoring;

pub use playlike_core::arrays::{NamedArray, Values};
pub use playlike_tables::RecordBatch;

pub use self::adapting::{about, adapt, embedding, identify, new_player, prototypes, save, with_embedding};
pub use self::failure::{Failure, FailureKind};
pub use self::games::{Batches, positions, prepare};
pub use self::job::{Job, TaskView, Watch};
pub use self::log::take_log;
pub use self::predicting::{decode, encode, encode_for, moves, predict};
pub use self::runs::run;
pub use self::scoring::score;

fn parse<T: serde::de::DeserializeOwned>(json: &str) -> Result<T, Failure> {
    let value: serde_json::Value = serde_json::from_str(json).map_err(Failure::of_settings)?;
    serde_path_to_error::deserialize(value).map_err(|error| {
        // The last part is the keyword that the user typed.
        let path = error.path().to_string();
        Failure::of_settings(format!("`{}`: {}", path.rsplit('.').next().unwrap_or_default(), error.inner()))
    })
}

fn positions_table(batches: Vec<RecordBatch>) -> playlike_tables::Table {
    playlike_tables::Table { name: "positions".into(), batches }
}
