//! The vocabulary that every playlike crate shares: positions as the networks see them, moves,
//! ratings, the [`Predictor`] trait, and the rules for files that playlike writes.

mod decision;
mod moves;
mod planes;
mod predictor;
mod rating;
mod side_info;
pub mod stored;

pub use decision::{Decision, GameId, Situation};
pub use moves::MoveIndex;
pub use planes::Planes;
pub use predictor::{Prediction, Predictor};
pub use rating::{Rating, RatingBin};
pub use shakmaty;
pub use side_info::SideInfo;
