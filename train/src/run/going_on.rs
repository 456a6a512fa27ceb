//! Going on with a stage whose length has changed, and setting aside what that outdates.

use std::io;
use std::path::{Path, PathBuf};

use playlike_engine::State;
use playlike_engine::config::Changes;
use playlike_engine::settings::{Optimisation, Schedule};
use playlike_model::ChessModel;
use serde_json::Value;

use super::{Run, Stage};
use crate::TrainError;

/// `path` with `.1` after it, or the first higher number that is free.
fn free_name_beside(path: &Path) -> PathBuf {
    let mut names = (1_u64..).map(|number| path.with_added_extension(number.to_string()));
    names.find(|name| !name.exists()).expect("there is no last number")
}

/// Renames a folder that is about to be made again, if there is one.
pub fn set_aside(folder: &Path) -> io::Result<()> {
    if !folder.exists() {
        return Ok(());
    }
    let kept = free_name_beside(folder);
    tracing::info!("{} would be replaced, and moves to {}", folder.display(), kept.display());
    fs_err::rename(folder, kept)
}

impl Run<'_> {
    /// Fails unless the stage can start from `saved`, its newest checkpoint. Says what a new length changes.
    pub(super) fn require_resumable(
        &self,
        stage: Stage,
        settings: &Value,
        saved: Option<&State>,
        epoch_size: impl Fn() -> Result<usize, TrainError>,
    ) -> Result<(), TrainError> {
        let (folder, name) = (stage.folder_in(&self.folder), stage.to_string());
        let Some(State { settings: recorded, step, .. }) = saved else {
            return if ChessModel::is_at(&folder) {
                Err(TrainError::NoCheckpoint { folder, stage: name })
            } else {
                Ok(())
            };
        };
        let changes = match ChessModel::is_at(&folder) {
            true => self.changes_since(recorded, settings)?,
            // Its batches go on from a cursor, and so need the very same games.
            false => Changes::between(recorded, settings),
        };
        if !changes.are_only_of_length(&name) {
            return Err(TrainError::SettingsChanged { run: self.folder.clone(), stage: name, changes });
        }
        let (now, own) = (stage.loop_settings(&self.config).0, &recorded[&name]);
        let epochs = own["epochs"].as_f64().unwrap_or(now.epochs);
        let before = Optimisation { steps: own["steps"].as_u64(), epochs, ..now.clone() };
        if before == now {
            return Ok(());
        }
        let [old, new] = [before.length(&epoch_size)?, now.length(&epoch_size)?];
        if new < *step {
            return Err(TrainError::PastItsLength { run: self.folder.clone(), stage: name, done: *step, changes });
        }
        let [was, is] = [old, new].map(|steps| now.learning_rate_at(*step, steps));
        match now.schedule {
            _ if old == new || new == *step => {}
            Schedule::Constant => tracing::info!(
                "{stage}: going on after step {step}, to {new} in place of {old}. The schedule is constant, and stays as it was"
            ),
            Schedule::Cosine => tracing::warn!(
                "{stage}: going on after step {step}, to {new} in place of {old}. The cosine schedule becomes that of {new} \
                 steps, which changes the next learning rate from {was:.2e} to {is:.2e}"
            ),
        }
        Ok(())
    }

    /// Whether `--accept` ends the stage here. A finished one that is to go on has not been stopped.
    pub(super) fn accepts(&self, stage: Stage, saved_step: Option<u64>) -> Result<bool, TrainError> {
        Ok(self.accept && saved_step > stage.steps_done_in(&self.folder)?)
    }

    /// Before `model` becomes the stage's: keeps a copy of the one that it replaces, and moves what was built on another.
    pub(super) fn set_aside_outdated(&self, stage: Stage, model: &ChessModel) -> Result<(), TrainError> {
        let folder = stage.folder_in(&self.folder);
        let old = ChessModel::is_at(&folder).then(|| ChessModel::load(&folder, &self.compute.device)).transpose()?;
        // The best step may still be the same. The last two stages train what the checksum leaves out.
        let old = old.filter(|old| stage >= Stage::Matcher || old.checksum() != model.checksum());
        let later = Stage::ALL.into_iter().filter(|&later| later > stage);
        let built_on_it = Vec::from_iter(later.take_while(|later| later.init_from(&self.config).is_none()));
        if old.is_some() || built_on_it.first().map_or(Ok(false), |&next| self.began_from_another(next, model))? {
            self.set_results_aside()?;
            built_on_it.iter().rev().try_for_each(|later| set_aside(&later.folder_in(&self.folder)))?;
        }
        if let Some(old) = old {
            let kept = free_name_beside(&folder);
            tracing::info!("{stage}: the model as it was before is kept in {}", kept.display());
            old.save(&kept)?;
        }
        Ok(())
    }

    /// Whether the folder has some of `stage`, from another model than `start`.
    fn began_from_another(&self, stage: Stage, start: &ChessModel) -> Result<bool, TrainError> {
        let recorded = match stage.is_finished_in(&self.folder) {
            true => Some(stage.record_in(&self.folder)?["settings"].take()),
            false => self.checkpoints(stage, &self.folder).newest_state()?.map(|state| state.settings),
        };
        // The episodes know their matcher by its settings.
        let keys = if stage == Stage::Episodes { &["starting model", "matcher"][..] } else { &["starting model"] };
        let settings = self.settings(stage, start);
        Ok(recorded.is_some_and(|recorded| {
            keys.iter().any(|&key| !Changes::between(&recorded[key], &settings[key]).is_empty())
        }))
    }
}
