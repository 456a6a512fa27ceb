//! Training in any domain. A stage is an [`Objective`], and [`Trainer`] is the one loop that minimises it.
//! [`Callbacks`] adds what a long stage needs: logs, validation, checkpoints, and stopping at a signal.

mod callbacks;
mod checkpoint;
pub mod config;
pub mod device;
mod divergence;
mod error;
pub mod memory;
mod metrics;
mod metrics_log;
mod muon;
#[cfg(feature = "cuda")]
mod nccl;
mod objective;
mod optimiser;
mod pooling;
pub mod ranks;
mod run_lock;
pub mod settings;
pub mod stop;
mod tensorboard;
mod trainer;
mod trial;

pub use callbacks::{Callbacks, Trained};
pub use checkpoint::{Checkpoints, State, Validated};
pub use error::EngineError;
pub use metrics::StepMetrics;
pub use metrics_log::MetricsLog;
pub use objective::{Loss, Objective};
pub use optimiser::{Gradients, Optimiser, clipping_factor};
pub use run_lock::RunLock;
pub use trainer::Trainer;
pub use trial::Cost;
