//! Learns how one particular person plays chess, from a few dozen of their games.
//!
//! This library loads a model, adapts it to a player and predicts moves. Training is the `playlike` command's job.
//!
//! ```
//! use playlike::{Adapting, Model, Position};
//!
//! # fn main() -> Result<(), playlike::Error> {
//! let model = Model::load("starter")?;
//! # let games = "tests/data/awkward/clean.pgn";
//! let player = model.adapt(&[games], "white1", &Adapting::default())?;
//!
//! let position = Position::start().after("e2e4 e7e5 d1h5 b8c6 f1c4 g8f6")?;
//! let forecasts = model.predict(&[position], Some(&player))?;
//! assert_eq!(forecasts[0].moves[0].san, "Qxf7#");
//! # Ok(())
//! # }
//! ```
//!
//! # On a GPU
//!
//! The features `cuda` and `wgpu` add those devices to [`Model::load_on`]. Burn's CUDA back end links a crate whose
//! build downloads LLVM, which playlike does not use. Cargo ignores a dependency's `[patch]`, so with `cuda`, put this
//! in your own workspace's manifest:
//!
//! ```toml
//! [patch.crates-io]
//! cubecl-llvm = { path = "PLAYLIKE/stubs/cubecl-llvm" }
//! ```

#![warn(missing_docs)]

#[doc(hidden)]
pub mod bindings;
mod error;
mod model;
mod position;

pub use playlike_chess::{Candidate, Forecast, Wdl};

pub use crate::error::Error;
pub use crate::model::{Adapting, Model, Player};
pub use crate::position::Position;
