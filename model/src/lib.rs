//! The networks of Maia4All in Burn, the CPU kernels that make them fast, and their files.
//!
//! Shapes in comments: B positions, C channels, T tokens, D token width, E embedding width.

mod architecture;
mod context;
mod error;
mod files;
mod frozen;
pub mod inputs;
mod knn_memory;
mod layers;
mod legal_moves;
mod maia1;
mod matcher;
mod matcher_input;
mod network;
mod onnx;
pub mod ops;
mod packed_weights;
mod resident;
mod weights;

pub use architecture::{Architecture, MatcherArchitecture, Size, Tokenisation, TransformerSizes};
pub use context::{Dropout, ForwardContext, Precision};
pub use error::ModelError;
pub use files::{ChessModel, FittedPlayer, PlayerFile, Prototype, PrototypeShare, tensor_file};
pub use frozen::{Embedding, Frozen};
pub use knn_memory::{KnnMemory, MemoryConfig, WithMemory};
pub use maia1::{Base, Maia1, maia1_folder};
pub use matcher::Matcher;
pub use matcher_input::{MatcherInput, MoveVectors};
pub use network::{EncodedBatch, Features, Network, Outputs};
pub use resident::{MoveTable, PositionTable};
pub use weights::{Array, Weights, map_parameters, visit_parameters};
