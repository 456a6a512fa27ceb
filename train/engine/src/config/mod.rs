//! Reading a run's settings from TOML, checking them, and noticing when they have changed.

mod layers;
pub mod rules;
mod unchanged;

pub use layers::{Assignment, Defaults, Layers};
pub use unchanged::{Changes, differences, require_unchanged};
