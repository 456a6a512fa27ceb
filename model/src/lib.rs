//! The networks of Maia4All in Burn, the CPU kernels that make them fast, and their files.
//!
//! Shapes in comments: B positions, C channels, T tokens, D token width, E embedding width.

mod architecture;
mod error;
mod files;
mod frozen;
pub mod inputs;
mod layers;
mod matcher;
mod network;
pub mod ops;
mod pass;
mod prepared;
mod weights;

pub use architecture::{Architecture, MatcherArchitecture, Size, TransformerSizes};
pub use error::ModelError;
pub use files::{Model, PlayerFile, Prototype, PrototypeShare, tensor_file};
pub use frozen::{Embedding, Features, Frozen, MoveFeatures};
pub use matcher::Matcher;
pub use network::Network;
pub use pass::{Dropout, Pass, Precision};
pub use weights::{Array, Weights, map_parameters, visit_parameters};
