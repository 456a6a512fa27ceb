//! The networks of Maia4All in Burn, the CPU kernels that make them fast, and their files.
//!
//! Shapes in comments: B positions, C channels, T tokens, D token width, E embedding width.

mod architecture;
mod error;
mod files;
mod frozen;
mod habits;
pub mod inputs;
mod layers;
mod maia1;
mod matcher;
mod menu;
mod network;
mod onnx;
pub mod ops;
mod pass;
mod prepared;
mod resident;
mod sighting;
mod weights;

pub use architecture::{Architecture, MatcherArchitecture, Size, Tokenisation, TransformerSizes};
pub use error::ModelError;
pub use files::{Model, Player, PlayerFile, Prototype, PrototypeShare, tensor_file};
pub use frozen::{Embedding, Frozen};
pub use habits::{Habits, Recall, WithHabits};
pub use maia1::{Base, Maia1, maia1_folder};
pub use matcher::Matcher;
pub use network::{Features, Network, Outputs, Percepts};
pub use pass::{Dropout, Pass, Precision};
pub use resident::{MoveTable, PositionTable};
pub use sighting::{MoveFeatures, Sighting};
pub use weights::{Array, Weights, map_parameters, visit_parameters};
