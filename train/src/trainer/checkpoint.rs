//! A stage's checkpoints. `best/` and `last/` are model folders; `state.safetensors` holds, in one
//! file that is replaced atomically, all that training needs to go on.

use std::path::{Path, PathBuf};

use burn::module::Module;
use playlike_data::batches::Cursor;
use playlike_encoding::stored::Format;
use playlike_model::{Weights, tensor_file};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Objective, Trainer};
use crate::TrainError;

const FORMAT: Format = Format { name: "playlike-checkpoint", version: 1 };
const WEIGHTS: &str = "weights";
const MOMENTS: [&str; 2] = ["first_moment", "second_moment"];

/// The figures of one validation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Validated {
    pub step: u64,
    pub loss: f64,
    pub top1: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Header {
    /// All that the result depends on, so that a changed config is noticed.
    pub settings: Value,
    pub step: u64,
    pub cursor: Cursor,
    /// The lowest validation loss so far.
    pub best: Option<Validated>,
}

pub struct Saved {
    pub header: Header,
    tensors: Weights,
}

pub struct Checkpoints {
    folder: PathBuf,
}

impl Checkpoints {
    pub fn of_stage(folder: &Path) -> Self {
        Self { folder: folder.join("checkpoints") }
    }

    pub fn best(&self) -> PathBuf {
        self.folder.join("best")
    }

    pub fn last(&self) -> PathBuf {
        self.folder.join("last")
    }

    fn state(&self) -> PathBuf {
        self.folder.join("state.safetensors")
    }

    pub fn read(&self) -> Result<Option<Saved>, TrainError> {
        let saved = self.state().exists().then(|| tensor_file::read(&self.state(), FORMAT)).transpose()?;
        Ok(saved.map(|(header, tensors)| Saved { header, tensors }))
    }

    pub(super) fn write<O: Objective>(
        &self,
        trainer: &Trainer<O>,
        weights: Weights,
        settings: &Value,
        best: Option<Validated>,
    ) -> Result<(), TrainError> {
        let mut tensors = Weights::default();
        tensors.nest(WEIGHTS, weights);
        for (prefix, moments) in MOMENTS.into_iter().zip(trainer.optimiser.moments()) {
            tensors.nest(prefix, moments);
        }
        let header = Header { settings: settings.clone(), step: trainer.step, cursor: trainer.cursor, best };
        Ok(tensor_file::write(&self.state(), FORMAT, &header, &tensors)?)
    }

    pub(super) fn restore<O: Objective>(&self, trainer: &mut Trainer<O>, mut saved: Saved) -> Result<(), TrainError> {
        let module = saved.tensors.take_nested(WEIGHTS).load_into(trainer.module());
        let module = module.map_err(|problem| FORMAT.unreadable(&self.state(), problem))?;
        let moments = MOMENTS.map(|prefix| saved.tensors.take_nested(prefix));
        trainer.optimiser.restore(moments, &module.devices()[0]);
        trainer.module = module.train();
        trainer.step = saved.header.step;
        trainer.cursor = saved.header.cursor;
        Ok(())
    }
}
