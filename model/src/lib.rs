//! The networks of Maia4All for chess, in Burn, and their files.
//!
//! Shapes in comments: B positions, C channels, T tokens, D token width, E embedding width.

mod architecture;
mod error;
mod files;
mod frozen;
pub mod inputs;
mod knn_memory;
mod legal_moves;
mod maia1;
mod matcher_input;
mod network;
mod onnx;
mod resident;

pub use architecture::{Architecture, Tokenisation};
pub use error::ModelError;
pub use files::{ChessModel, FittedPlayer, PlayerFile, Prototype, PrototypeShare, name_of_maia2_tensor};
pub use frozen::Frozen;
pub use knn_memory::{KnnMemory, MemoryConfig, WithMemory};
pub use maia1::{Base, Maia1, maia1_folder};
pub use matcher_input::{MatcherInput, MoveVectors};
pub use network::{EncodedBatch, Features, Network, Outputs};
pub use resident::{MoveTable, PositionTable};
