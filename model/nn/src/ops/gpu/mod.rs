//! Fused GPU kernels, in CubeCL, for CUDA and wgpu alike. See the parent module for what they compute.
//!
//! Arithmetic is f32, whatever the type stored. Each kernel has one launch shape for given sizes, so
//! nothing is tuned, and no sum is atomic, so a result is the same on every run.
//!
//! CubeCL's words: a *unit* is CUDA's thread, and a *cube* its block. In a kernel, `N` is the number of
//! elements that a unit loads at once, and widths are counted in such vectors.

// A kernel takes each of its buffers as an argument, and CubeCL cannot expand the suggested rewrites.
#![allow(clippy::too_many_arguments, clippy::needless_range_loop, clippy::manual_div_ceil)]

mod adamw;
pub(super) mod array;
mod attention;
mod batch_norm;
pub(super) mod call;
pub(super) mod conv;
mod elementwise;
mod embeddings;
mod grid;
#[cfg(feature = "kernel-cache")]
mod kernel_cache;
mod layer_norm;
mod losses;
mod mask;
mod move_policy;
pub(super) mod products;
mod statistics;
pub(super) mod sums;

pub use adamw::{adamw, sum_of_squares};
pub use array::{largest_buffer, outside_pools};
pub use attention::{attention, suits_head};
pub use batch_norm::batch_norm;
pub use conv::conv3x3;
pub use elementwise::{dropout, gelu, residual};
pub use embeddings::{add_positions, lookup};
#[cfg(feature = "kernel-cache")]
pub use kernel_cache::keep_kernels;
pub use layer_norm::layer_norm;
pub use losses::{binary_cross_entropy, cross_entropy, negative_log_likelihoods};
pub use move_policy::{dot_rows, join_squares};
pub use statistics::moving_average;

/// The kernels, like cuDNN, count a tensor's elements in 32 bits.
pub const MOST_ELEMENTS: usize = i32::MAX as usize;
