//! Telling who played some games, from a sparse embedding of each history.
//!
//! A history's [`Signature`] counts the games in which each of many patterns occurs: a move in a position, a pawn
//! structure, a way of placing the minor pieces. No network is involved, so enrolling a person takes milliseconds.

mod gallery;
mod signature;

pub use self::gallery::Gallery;
pub use self::signature::Signature;
