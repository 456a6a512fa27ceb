//! From PGN text to training batches: reading, filtering, the Parquet dataset, each player's
//! history and its splits, the shuffled stream, and simulated players.

pub mod batches;
pub mod dataset;
mod error;
mod filter;
mod game;
mod history;
mod pgn;
pub mod players;
pub mod progress;
pub mod seed;
pub mod simulate;
mod source;
mod summary;
mod text;

pub use error::DataError;
pub use filter::{Filter, Rules};
pub use game::{Clock, Game, PlayedAt, Speed, name_key};
pub use history::{History, Window};
pub use source::Games;
pub use summary::{SkipCause, Summary};
pub use text::read_text;
