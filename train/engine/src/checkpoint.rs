//! A stage's checkpoints. Each `step-N.safetensors` holds all that training needs to go on after that step.
//! `best/` and `last/` are model folders for people to use, and are never read back.

use std::io::{self, ErrorKind};
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use playlike_core::batches::Cursor;
use playlike_core::stored::{Checksum, Format, PendingFile, StoredError};
use playlike_nn::{Weights, tensor_file};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::EngineError;
use crate::metrics::Sums;

const FORMAT: Format = Format { name: "playlike-checkpoint", version: 1 };
const PARTS: [&str; 4] = ["weights", "first_moment", "second_moment", "best"];

/// The figures of one validation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Validated {
    pub step: u64,
    pub loss: f64,
    pub top1: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct State {
    /// All that the result depends on, so that a changed config is noticed.
    pub settings: Value,
    pub step: u64,
    pub cursor: Cursor,
    /// The lowest validation loss so far.
    pub best: Option<Validated>,
    /// Of the steps since the log's last line.
    pub unlogged: Sums,
}

/// The file's own checksum covers only its tensors, and a changed digit here would go unnoticed.
#[derive(Serialize, Deserialize)]
struct Header {
    state: Value,
    state_checksum: String,
}

pub struct Checkpoint {
    pub state: State,
    pub weights: Weights,
    pub moments: [Weights; 2],
    /// Those of the best validation, if that was at an earlier step.
    pub best_weights: Option<Weights>,
}

impl Checkpoint {
    fn read(path: &Path) -> Result<Self, StoredError> {
        let (Header { state, state_checksum }, mut tensors) = tensor_file::read(path, FORMAT)?;
        if Checksum::of_text(&state.to_string()) != state_checksum {
            return Err(FORMAT.unreadable(path, "its header does not match its checksum"));
        }
        let state = State::deserialize(state).map_err(|problem| FORMAT.unreadable(path, problem))?;
        let [weights, first, second, best] = PARTS.map(|prefix| tensors.take_nested(prefix));
        Ok(Self { state, weights, moments: [first, second], best_weights: (!best.0.is_empty()).then_some(best) })
    }

    fn write(self, path: &Path) -> io::Result<()> {
        let (Self { state, weights, moments: [first, second], best_weights }, mut tensors) = (self, Weights::default());
        for (prefix, part) in PARTS.into_iter().zip([weights, first, second, best_weights.unwrap_or_default()]) {
            tensors.nest(prefix, part);
        }
        let state = json!(state);
        tensor_file::write(
            path,
            FORMAT,
            &Header { state_checksum: Checksum::of_text(&state.to_string()), state },
            &tensors,
        )
    }
}

pub struct Checkpoints {
    pub folder: PathBuf,
    /// One is taken after this long, or at each multiple of `steps`.
    pub seconds: f64,
    pub steps: Option<NonZeroU64>,
    pub kept: NonZeroUsize,
}

impl Checkpoints {
    pub fn best(&self) -> PathBuf {
        self.folder.join("best")
    }

    pub fn last(&self) -> PathBuf {
        self.folder.join("last")
    }

    pub fn of_step(&self, step: u64) -> PathBuf {
        self.folder.join(format!("step-{step:08}.safetensors"))
    }

    pub(crate) fn unreadable(&self, step: u64, problem: String) -> EngineError {
        FORMAT.unreadable(&self.of_step(step), problem).into()
    }

    pub fn newest_step(&self) -> io::Result<Option<u64>> {
        Ok(self.steps()?.pop())
    }

    fn newest_first(&self) -> io::Result<Vec<PathBuf>> {
        Ok(self.steps()?.into_iter().rev().map(|step| self.of_step(step)).collect())
    }

    /// In order.
    fn steps(&self) -> io::Result<Vec<u64>> {
        let entries = match fs_err::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?.collect::<io::Result<Vec<_>>>()?,
        };
        let step_of = |entry: &fs_err::DirEntry| {
            let step = entry.file_name().to_str()?.strip_prefix("step-")?.strip_suffix(".safetensors")?.parse().ok()?;
            (entry.path() == self.of_step(step)).then_some(step)
        };
        let mut steps = Vec::from_iter(entries.iter().filter_map(step_of));
        steps.sort();
        Ok(steps)
    }

    /// That of the checkpoint which [`Self::newest`] would give. It changes nothing.
    pub fn newest_state(&self) -> Result<Option<State>, EngineError> {
        let mut read = self.newest_first()?.into_iter().map(|path| Checkpoint::read(&path));
        let sound = read.find(|outcome| !matches!(outcome, Err(StoredError::Unreadable { .. })));
        Ok(sound.transpose()?.map(|checkpoint| checkpoint.state))
    }

    /// The newest that is sound. A damaged one is renamed, so that it is neither read again nor lost.
    pub fn newest(&self) -> Result<Option<Checkpoint>, EngineError> {
        let paths = self.newest_first()?;
        for (place, path) in paths.iter().enumerate() {
            let detail = match Checkpoint::read(path) {
                Err(StoredError::Unreadable { detail, .. }) => detail,
                outcome => return Ok(Some(outcome?)),
            };
            fs_err::rename(path, path.with_extension("damaged"))?;
            let instead = if place + 1 < paths.len() { "the checkpoint before it" } else { "the start of the stage" };
            tracing::warn!(
                "{} is damaged ({detail}), and now ends in `.damaged`; going back to {instead}",
                path.display()
            );
        }
        Ok(None)
    }

    /// The old ones go only once the new one is whole.
    pub(crate) fn add(&self, checkpoint: Checkpoint) -> io::Result<()> {
        [&self.folder, &self.best(), &self.last()].into_iter().for_each(|folder| PendingFile::remove_abandoned(folder));
        let path = self.of_step(checkpoint.state.step);
        checkpoint.write(&path)?;
        self.newest_first()?.into_iter().skip(self.kept.get()).try_for_each(fs_err::remove_file)
    }
}
