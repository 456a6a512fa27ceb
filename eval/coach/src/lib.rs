//! What a coach would say of someone's games.
//!
//! Everyone errs, and more so in hard positions. So each count is set beside what a model expects of other people in
//! the very same positions: of peers, who have the player's rating, and of stronger players.

mod breakdown;
mod drills;
mod kind;
mod mistakes;
mod notation;
mod rate;
mod repertoire;
mod review;
mod reviewed;
mod time_use;

pub use breakdown::{Breakdown, Errors};
pub use drills::Drills;
pub use kind::Kind;
pub use mistakes::{Example, Mistake, Mistakes};
pub use notation::{evaluation, fen, numbered};
pub use rate::Rate;
pub use repertoire::{Repertoire, Side, Variation};
pub use review::{Estimate, Review, Strength};
pub use reviewed::{Chances, MISTAKE, MUCH_STRONGER, Reviewed, STRONGER};
pub use time_use::TimeUse;
