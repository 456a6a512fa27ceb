//! Backbones: the part of a network that reads a position, and does not know who is playing.
//!
//! Each has a folder, and a line in [`registry`]. All other code knows one only by [`Backbone`] and its
//! [`BackboneSpec`]. `docs/extending.md` shows how to add one.

pub mod maia1;
pub mod maia3;
pub mod registry;
mod resnet;
mod seam;
mod standalone;

pub use self::registry::{BackboneConfig, BackboneKind, Registration, Tower, TowerSizes};
pub use self::seam::{Backbone, BackboneOutput, BackboneSpec, BasePrediction, CacheKey};
pub use self::standalone::Standalone;
