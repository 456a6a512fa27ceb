//! Scoring any [`playlike_chess::Predictor`] on real decisions, and turning the scores of a
//! sweep into the paper's tables, with intervals.

mod book;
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
mod ranking;
mod results;
mod results_files;
mod sample;
mod scorecard;
mod scores;
mod slice;
mod spreadsheet;
pub mod stylometry;
mod table;
mod think_time;

pub use book::Book;
pub use bootstrap::{Difference, Interval, Intervals, paired_difference};
pub use calibration::{Calibration, CalibrationBin};
pub use compare::{CompareError, ComparedRuns, Comparison, SettingValues, compare};
pub use grid::{GridPoint, GridResults, GridRow, GridRun};
pub use method::Method;
pub use phase::Phase;
pub use player::{PlayerScores, paired_games};
pub use profile::{Contrast, PhaseGain, Profile};
pub use projection::{Judgement, Projection, Statistic, Trials};
pub use ranking::{RankedChoice, Ranking, StageValidation};
pub use results::{EmbeddingKind, Findings, Identification, PlacedEmbedding, PlayerResults, PlayerRow, Results};
pub use results_files::REPORT_FILE;
pub use scorecard::{Evaluated, PlayerMetrics, Scorecard, Scored};
pub use scores::{Metrics, ResultTally, Scores, Tally};
pub use slice::Slice;
pub use spreadsheet::{PredictionSheet, rows_as_csv};
pub use table::{BASELINES, Category, Group, Row, SliceRow, rows};
pub use think_time::{ThinkMetrics, ThinkTally, predicted_time};
