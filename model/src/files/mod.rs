//! Models and players on disk. `docs/formats.md` describes the files.

mod maia2;
mod model;
mod player;
pub mod tensor_file;

pub use model::{Model, Prototype};
pub use player::{Player, PlayerFile, PrototypeShare};
