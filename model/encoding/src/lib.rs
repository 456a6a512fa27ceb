//! The vocabulary that every playlike crate shares: positions as the networks see them, moves,
//! ratings, the [`Predictor`] trait, and the rules for files that playlike writes.

mod decision;
mod epd;
mod facts;
mod home;
mod leela;
mod moves;
mod notation;
pub mod output;
mod planes;
mod predictor;
mod rating;
mod side_info;
mod situation;
pub mod stored;
mod tactics;

pub use decision::{Decision, GameId};
pub use facts::{Facts, MoveFacts};
pub use home::{home, maia1_folder};
pub use leela::{LeelaGame, LeelaPlanes, leela_policy_cell};
pub use moves::{MoveIndex, mirrored_squares};
pub use notation::{Candidate, Forecast, Line, NotationError};
pub use planes::Planes;
pub use predictor::{Prediction, Predictor};
pub use rating::{Rating, RatingBin};
pub use shakmaty;
pub use side_info::SideInfo;
pub use situation::{Past, Situation};
