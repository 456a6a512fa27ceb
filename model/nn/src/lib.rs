//! The parts that networks are made of, in any domain: operations with fast forms for the CPU and for GPUs,
//! layers, the prototype matcher, and weights on the host and on disk.
//!
//! Shapes in comments: B examples, C channels, T tokens, D token width, E embedding width.

mod conditioned;
mod context;
mod layers;
mod matcher;
pub mod ops;
mod packed_weights;
mod precision;
pub mod resident;
mod sizes;
pub mod tensor_file;
pub mod tensors;
pub mod torch;
mod transformer;
mod weights;

pub use conditioned::{Conditioned, Embedding};
pub use context::{Dropout, ForwardContext};
pub use layers::{ConvNorm, Initialiser};
pub use matcher::Matcher;
pub use packed_weights::PackedWeights;
pub use precision::{Precision, cast};
pub use sizes::{MatcherArchitecture, Size, TransformerSizes, within_limit};
pub use transformer::Transformer;
pub use weights::{Array, Weights, map_parameters, visit_parameters};
