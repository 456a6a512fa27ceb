//! Maia4All's recipe for learning an individual from little data, in any domain.
//!
//! A *prototype* is an individual with much data, for whom a network has learned an embedding. For someone new:
//!
//! 1. A matcher, trained by [`Matching`], finds the prototypes that they resemble.
//! 2. [`Prototypes::init`] starts their embedding at a weighted mean of those.
//! 3. [`EmbeddingFitter`] fits it to their own observations, perhaps under [`Prototypes::precision`] as a prior.
//!
//! The network is known only as a [`playlike_nn::Conditioned`], and never changes.

mod adam;
mod fitter;
mod joint_fit;
mod matching;
mod newton;
mod prototypes;
mod widening;

pub use fitter::{EmbeddingFitter, FitError, FitMethod};
pub use joint_fit::{Fitted, Individual, JointFit};
pub use matching::{FeatureTable, Matching, ObservationSet, SetClassifier};
pub use nalgebra::DMatrix;
pub use prototypes::{Init, LearnedPrior, Prototypes};
