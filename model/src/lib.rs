//! The networks of Maia4All for chess, in Burn, and their files.
//!
//! Shapes in comments: B positions, C channels, T tokens, D token width, E embedding width.

mod architecture;
pub mod backbone;
mod error;
mod files;
mod frozen;
pub mod inputs;
mod knn_memory;
mod legal_moves;
mod move_model;
mod network;
mod onnx;

pub use architecture::{Architecture, Tokenisation};
pub use error::ModelError;
pub use files::{ChessModel, FittedPlayer, PlayerFile, PrototypeShare, name_of_maia2_tensor};
pub use frozen::{Frozen, MatcherInput, MoveTable, MoveVectors};
pub use knn_memory::{KnnMemory, MemoryConfig, WithMemory};
pub use move_model::{Adaptable, MoveModel, PlayingAs, Prototype};
pub use network::{EncodedBatch, Features, Network, Outputs};
