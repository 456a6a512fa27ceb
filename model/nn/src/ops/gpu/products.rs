//! What a library must do to serve a convolution.

use super::array::Array;

/// A convolution's three products for one set of sizes. Boards are `[B, 8, 8, C]` and filters
/// `[C out, 3, 3, C in]`, all of one type.
pub trait Products: Send + Sync {
    fn forward(&self, x: &Array, filters: &Array) -> Array;
    fn to_input(&self, dy: &Array, x: &Array, filters: &Array) -> Array;
    fn to_filters(&self, dy: &Array, x: &Array, filters: &Array) -> Array;
}
