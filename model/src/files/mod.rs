//! Models and players on disk. `docs/formats.md` describes the files.

mod maia2;
mod maia2_export;
mod model;
mod player;
mod torch_names;

pub use model::ChessModel;
pub use player::{EngineFit, FittedPlayer, PlayerFile, PrototypeShare};
pub use torch_names::name_of_maia2_tensor;
