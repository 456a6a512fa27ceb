//! Fused CPU kernels. See the parent module for what they compute.
//!
//! Work is divided by sizes alone, never by the number of threads, and partial sums are added in a
//! fixed order. So a result is the same, bit for bit, on any number of threads.
//!
//! The public modules are what a network with operations of its own builds its kernels from.

mod adamw;
mod attention;
mod batch_norm;
pub mod call;
mod conv;
mod elementwise;
mod filters;
mod layer_norm;
mod linear;
mod losses;
pub mod matmul;
mod move_policy;
pub mod packed;
mod panels;
pub mod simd;
mod spectra;
mod squares;
mod winograd;

pub use adamw::{adamw, sum_of_squares};
pub use attention::attention;
pub use batch_norm::batch_norm;
pub use conv::{FoldedConv, conv3x3};
pub use elementwise::{dropout, gelu, residual};
pub use layer_norm::layer_norm;
pub use linear::{PackedLinear, linear};
pub use losses::{binary_cross_entropy, cross_entropy, negative_log_likelihoods};
pub use move_policy::{dot_rows, join_squares};
pub use simd::vector_instructions;
pub use squares::{excite, mean_of_squares};
