//! `playlike bench`: each step of the pipeline, timed through the code that a run uses.

mod data;
mod networks;
mod peak;
mod workload;

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::{Duration, Instant};

use playlike_data::Games;
use playlike_engine::device::{Compute, DeviceChoice};
use playlike_nn::ops;
use playlike_nn::ops::KernelTime;
use serde::de::{IntoDeserializer, value};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::workload::Workload;
use crate::TrainError;
use crate::config::{Assignment, Config, Layers};

/// Maia-2's step: its dropout, its three losses, and plain AdamW. The model's default sizes are its too.
const MAIA2_STEP: &str = "
[population]
learning_rate = 1e-4
clip_norm = 0
dropout = { tower = 0.5, transformer = 0.1 }
";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Prepare,
    Batches,
    TrainSmall,
    TrainPaper,
    PredictBatch,
    PredictOne,
    Adapt,
    Gemm,
}

impl Step {
    pub const ALL: [Self; 8] = [
        Self::Prepare,
        Self::Batches,
        Self::TrainSmall,
        Self::TrainPaper,
        Self::PredictBatch,
        Self::PredictOne,
        Self::Adapt,
        Self::Gemm,
    ];
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Step {
    type Err = value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(name.replace('-', "_").into_deserializer())
    }
}

#[derive(Debug, Serialize)]
pub struct Timing {
    pub step: Step,
    /// Of `unit`, a second.
    pub rate: f64,
    pub unit: &'static str,
    /// Of one round, if it was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Vec<KernelTime>>,
    /// What else the step has to tell.
    #[serde(flatten)]
    pub details: Map<String, Value>,
}

impl Timing {
    fn new(step: Step, rate: f64, unit: &'static str) -> Self {
        Self { step, rate, unit, profile: None, details: Map::new() }
    }

    fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.details.insert(name.into(), value.into());
        self
    }
}

pub struct Bench<'a> {
    pub compute: &'a Compute,
    pub workload: &'a Workload,
    /// A step is repeated for at least this long, after warming up.
    pub duration: Duration,
    /// Laid over each step's settings.
    pub assignments: &'a [Assignment],
    /// The model to adapt, in place of an untrained small one.
    pub model: Option<PathBuf>,
    /// Adapting stops at this mean loss, and has no prior.
    pub goal: Option<f64>,
    /// Whether to repeat each step once more, timing each kernel.
    pub profiles: bool,
}

impl Bench<'_> {
    pub fn time(&self, step: Step) -> Result<Timing, TrainError> {
        match step {
            Step::Prepare => self.prepare(),
            Step::Batches => self.batches(&self.released()?),
            Step::TrainSmall => self.train(step, &self.small()?),
            Step::TrainPaper => self.train(step, &self.released()?),
            Step::PredictBatch => self.predict(step, &self.released()?, networks::PREDICTION_BATCH),
            Step::PredictOne => self.predict(step, &self.released()?, 1),
            Step::Adapt => self.adapt(&self.small()?),
            Step::Gemm => self.gemm(&self.released()?),
        }
    }

    fn games(&self) -> &Games {
        self.workload.games()
    }

    fn released(&self) -> Result<Config, TrainError> {
        self.config(MAIA2_STEP.into())
    }

    /// With the network of `configs/small.toml`.
    fn small(&self) -> Result<Config, TrainError> {
        let mut small: toml::Table = include_str!("../../../configs/small.toml").parse().expect("a tested config");
        small.retain(|key, _| key == "model");
        self.config(format!("{small}{MAIA2_STEP}"))
    }

    fn config(&self, text: String) -> Result<Config, TrainError> {
        let config = Config::resolve(&Layers::new("the benchmark's settings", text, self.assignments))?;
        self.compute.require(config.precision)?;
        Ok(config)
    }

    /// `work` gives the number of items that it did.
    fn measure(
        &self,
        step: Step,
        unit: &'static str,
        mut work: impl FnMut() -> Result<usize, TrainError>,
    ) -> Result<Timing, TrainError> {
        // A GPU compiles its kernels in the first round, and goes on filling its pools of memory.
        let warm_up_rounds = if self.compute.kind == DeviceChoice::Cpu { 1 } else { 3 };
        for _ in 0..warm_up_rounds {
            work()?;
            self.compute.wait();
        }
        let start = Instant::now();
        let mut items = work()?;
        while start.elapsed() < self.duration {
            items += work()?;
        }
        self.compute.wait();
        let mut timing = Timing::new(step, items as f64 / start.elapsed().as_secs_f64(), unit);
        if self.profiles {
            let (outcome, kernels) = ops::profile(work);
            timing.profile = outcome.map(|_| Some(kernels))?;
        }
        Ok(timing)
    }
}
