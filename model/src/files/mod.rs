//! Models and players on disk. `docs/formats.md` describes the files.

mod maia2;
mod maia2_export;
mod model;
mod player;
pub mod tensor_file;
mod torch_names;

pub use model::{ChessModel, Prototype};
pub use player::{FittedPlayer, PlayerFile, PrototypeShare};
