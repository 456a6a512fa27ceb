//! The networks of Maia4All for chess, in Burn, and their files.
//!
//! Shapes in comments: B positions, C channels, T tokens, D token width, E embedding width.

mod architecture;
pub mod backbone;
mod episode_heads;
mod error;
mod files;
mod frozen;
pub mod inputs;
mod legal_moves;
mod memory;
mod move_model;
mod network;
mod onnx;
mod personal;
mod think_time;

pub use architecture::{Architecture, Tokenisation};
pub use episode_heads::EpisodeHeads;
pub use error::ModelError;
pub use files::{ChessModel, EngineFit, FittedPlayer, PlayerFile, PrototypeShare, name_of_maia2_tensor};
pub use frozen::{Frozen, MatcherInput, MoveTable, MoveVectors};
pub use memory::{Evidence, KnnMemory, LearnedMemory, Memory, MemoryConfig, MemoryNetwork, Observation, Support};
pub use move_model::{Adaptable, MatcherKind, MoveModel, PlayingAs, Prototype};
pub use network::{EncodedBatch, Features, Network, Outputs};
pub use onnx::feed::as_safetensors;
pub use personal::Personal;
pub use think_time::{Pace, THINK_FEATURES, ThinkTimeHead, think_features};
