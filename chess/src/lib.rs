//! Chess as every playlike crate sees it: positions and their planes, moves, ratings, and the [`Predictor`] trait.

mod clock;
mod conditions;
mod decision;
mod epd;
mod features;
mod leela;
mod move_traits;
mod moves;
mod notation;
mod planes;
mod predictor;
mod rating;
mod side_info;
mod situation;
pub mod tactics;
mod think_time;
mod time_features;
mod value_weights;

pub use clock::{Clock, TimeControl, Timing};
pub use conditions::{Conditions, Site, Speed};
pub use decision::{Attributed, Decision, GameId};
pub use features::{MoveFeatures, PositionFeatures};
pub use leela::{LeelaGame, LeelaPlanes, leela_policy_cell};
pub use move_traits::{MoveTrait, MoveTraits};
pub use moves::{MoveIndex, mirrored_squares};
pub use notation::{Candidate, Forecast, Line, NotationError, legal_move};
pub use planes::Planes;
pub use predictor::{Prediction, Predictor, Wdl};
pub use rating::{Rating, RatingBin, RatingBins};
pub use shakmaty;
pub use side_info::SideInfo;
pub use situation::{Past, Situation};
pub use think_time::ThinkTime;
pub use time_features::{CONDITION_FEATURES, condition_features};
pub use value_weights::{DEEPEST_ANALYSIS, ValueWeights};
