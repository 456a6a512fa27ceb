//! Scoring any [`playlike_encoding::Predictor`] on real decisions, and turning the scores of a
//! sweep into the paper's tables, with intervals.

mod bootstrap;
mod method;
mod scores;
mod spreadsheet;
mod table;

pub use bootstrap::{Difference, Interval, paired_difference};
pub use method::Method;
pub use scores::{Metrics, Scores, Tally};
pub use spreadsheet::{PredictionSheet, rows_as_csv};
pub use table::{BASELINES, Category, Group, PlayerScores, Row, rows};
