//! From PGN text to training batches: reading, filtering, the Parquet dataset, each player's
//! history and its splits, the shuffled stream, and simulated players.

pub mod batches;
mod census;
pub mod dataset;
mod error;
mod filter;
mod folder;
mod game;
mod history;
mod list;
mod lookup;
mod names;
mod overview;
mod passed_over;
mod people;
pub mod pgn;
pub mod players;
mod prepare;
mod profile;
mod repair;
pub mod simulate;
mod skip;
mod source;
mod summary;

pub use error::DataError;
pub use filter::{Filter, PlyFilter, Rules, Selection};
pub use game::{Game, PlayedAt};
pub use history::{History, Window};
pub use list::List;
pub use names::name_key;
pub use overview::Overview;
pub use playlike_chess::{Site, Speed};
pub use playlike_core::text::{TextEncoding, read_text};
pub use prepare::{Preparation, PreparedDataset};
pub use repair::Repair;
pub use skip::SkipCause;
pub use source::Games;
pub use summary::Summary;
