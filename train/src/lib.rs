//! From a config to the paper's table: the four stages, sweeps,
//! and the run folder that holds their results.

pub mod bench;
pub mod cached_model;
pub mod comparison;
pub mod config;
pub mod engine_choice;
pub mod enrolment;
mod error;
pub mod evaluate;
pub mod export;
pub mod identify;
pub mod models;
pub mod outputs;
pub mod personalise;
pub mod playing;
pub mod profile;
pub mod review;
mod run;
pub mod self_check;
pub mod stages;
pub mod strength;
pub mod test_positions;

pub use error::TrainError;
pub use run::{Estimate, Launch, Outcome, Plan, Run, Stage, StagePlan, StageReport};

#[cfg(doctest)]
#[doc = include_str!("../../docs/extending.md")]
struct Extending;
