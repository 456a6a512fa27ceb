//! The matcher: logistic regression on the mean features of a text's passages.

mod baseline;
mod classifier;
mod features;
mod standardiser;
mod training;

pub use self::classifier::TextMatcher;
pub use self::features::{Encoder, MatcherSpec};
pub use self::standardiser::mean;
pub use self::training::MatcherData;
