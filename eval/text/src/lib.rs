//! The figures of a sweep over authors: losses, and paired differences with intervals over authors.

mod interval;
mod method;
mod results;
mod scores;

pub use interval::Difference;
pub use method::Method;
pub use results::{Comparison, MatcherAccuracy, MatcherScore, RESULTS_FILE, RESULTS_FORMAT, Results, Row, SHEET_FILE};
pub use scores::{AuthorScores, ByTest, Losses, OPENING_TOKENS, Scored, Test};
