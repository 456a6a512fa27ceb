//! From a config to the paper's table: devices, the one training loop, the four stages, sweeps,
//! and the run folder that holds their results.

pub mod bench;
pub mod config;
pub mod device;
mod error;
pub mod evaluate;
pub mod export;
pub mod identify;
mod memory;
pub mod models;
pub mod outputs;
pub mod personalise;
pub mod playing;
pub mod profile;
pub mod ranks;
mod run;
pub mod self_check;
pub mod stages;
pub mod stop;
pub mod trainer;

pub use error::TrainError;
pub use run::{Grid, Plan, Run, Stage, StageReport, make_room_for_run};
