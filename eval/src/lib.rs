//! Scoring any [`playlike_chess::Predictor`] on real decisions, and turning the scores of a
//! sweep into the paper's tables, with intervals.

mod bootstrap;
mod calibration;
mod compare;
mod grid;
mod method;
mod nullable;
mod phase;
mod player;
mod profile;
mod projection;
mod results;
mod results_files;
mod scores;
mod spreadsheet;
mod table;

pub use bootstrap::{Difference, Interval, Intervals, paired_difference};
pub use calibration::{Calibration, CalibrationBin};
pub use compare::{CompareError, Comparison, compare};
pub use grid::{GridPoint, GridResults, GridRow, GridRun};
pub use method::Method;
pub use phase::Phase;
pub use player::{PlayerScores, paired_games};
pub use profile::{Contrast, PhaseGain, Profile};
pub use projection::{Judgement, Projection, Statistic, Trials};
pub use results::{EmbeddingKind, Findings, PlacedEmbedding, PlayerResults, PlayerRow, Results};
pub use results_files::REPORT_FILE;
pub use scores::{Metrics, Scores, Tally};
pub use spreadsheet::{PredictionSheet, rows_as_csv};
pub use table::{BASELINES, Category, Group, Row, rows};
