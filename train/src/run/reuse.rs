//! Taking stages and datasets over from other runs.
//!
//! They are linked or copied, so a run never depends on another's folder.

use std::io;
use std::path::{Path, PathBuf};

use playlike_core::stored::Checksum;
use playlike_engine::MetricsLog;
use playlike_model::ChessModel;
use serde_json::Value;

use super::{Launch, Run, Stage};
use crate::TrainError;

/// A run's folder of datasets, and those of other runs in which one may be found.
pub struct DataFolder {
    pub path: PathBuf,
    pub lenders: Vec<PathBuf>,
    /// In a dry run, another's dataset is read where it lies.
    pub is_temporary: bool,
}

pub fn derived_folder(parent: &Path, label: &str, made_from: &str) -> PathBuf {
    parent.join(format!("{label}-{:.12}", Checksum::of_text(made_from)))
}

impl DataFolder {
    /// Where what is derived from `made_from` lies, or else is to be made.
    pub fn find(&self, label: &str, made_from: &str, is_whole: impl Fn(&Path) -> bool) -> io::Result<PathBuf> {
        let own = derived_folder(&self.path, label, made_from);
        let mut lent = self.lenders.iter().map(|lender| derived_folder(lender, label, made_from));
        match lent.find(|folder| !own.exists() && is_whole(folder)) {
            Some(lent) if self.is_temporary => return Ok(lent),
            Some(lent) => {
                tracing::info!("reusing {}", lent.display());
                let unfinished = own.with_added_extension("linking");
                link_or_copy(&lent, &unfinished)?;
                fs_err::rename(unfinished, &own)?;
            }
            None => {}
        }
        Ok(own)
    }
}

/// A file, or a folder with all in it. playlike replaces such files and never changes them, so a link is as safe.
pub fn link_or_copy(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_dir() {
        fs_err::create_dir_all(to)?;
        let names = fs_err::read_dir(from)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
        // Locks are hidden files, and each folder needs its own.
        let mut names = names.iter().filter(|name| !name.as_encoded_bytes().starts_with(b"."));
        return names.try_for_each(|name| link_or_copy(&from.join(name), &to.join(name)));
    }
    // What an interruption left may be a link, and a copy would write through it.
    to.exists().then(|| fs_err::remove_file(to)).transpose()?;
    fs_err::hard_link(from, to).or_else(|_| fs_err::copy(from, to).map(drop))
}

impl Launch {
    /// The run of `--from`, and if that is a grid, the runs inside it.
    pub(super) fn lenders(&self) -> Result<Vec<PathBuf>, TrainError> {
        let Some(from) = &self.from else { return Ok(Vec::new()) };
        let is_run = |folder: &Path| folder.join("run.json").is_file();
        if !is_run(from) && !from.join("data").join(".lock").is_file() {
            return Err(TrainError::NoRun(from.clone()));
        }
        if self.folder()?.canonicalize().ok() == Some(from.canonicalize()?) {
            return Err(TrainError::FromItself(from.clone()));
        }
        let mut runs = fs_err::read_dir(from)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        runs.retain(|folder| is_run(folder));
        runs.sort();
        Ok([vec![from.clone()], runs].concat())
    }

    /// A grid keeps the datasets of its runs above them.
    pub(super) fn lent_data(&self) -> Vec<PathBuf> {
        self.from.iter().flat_map(|from| [from.join("data"), from.join("../data")]).collect()
    }
}

impl Run<'_> {
    /// The first of the other runs that has trained the stage with these settings.
    pub(super) fn lender_of(&self, stage: Stage, settings: &Value) -> Result<Option<&Path>, TrainError> {
        let own_step = self.checkpoints(stage, &self.folder).newest_step()?;
        for lender in self.lenders.iter().filter(|run| stage.is_finished_in(run)) {
            let record = stage.record_in(lender)?;
            // Work of its own gives way only to more of the same: a finished stage's, to that of one lengthened alike.
            let loses_nothing =
                own_step.is_none() || stage.is_finished_in(&self.folder) && own_step <= record["steps"].as_u64();
            if loses_nothing
                && self.has_precision_of(&record)
                && self.changes_since(&record["settings"], settings)?.is_empty()
            {
                return Ok(Some(lender));
            }
        }
        Ok(None)
    }

    /// Tells whether there was a lender. Its last checkpoint comes too, so that the stage can go on here.
    pub(super) fn take_over(&self, stage: Stage, settings: &Value) -> Result<bool, TrainError> {
        let Some(lender) = self.lender_of(stage, settings)? else { return Ok(false) };
        let (steps, model) = (
            stage.steps_done_in(lender)?.unwrap_or(0),
            ChessModel::load(&stage.folder_in(lender), &self.compute.device)?,
        );
        tracing::info!("{stage}: reusing the model of {}, of {steps} steps", lender.display());
        self.set_aside_outdated(stage, &model)?;
        let (own, last) = (self.checkpoints(stage, &self.folder), self.checkpoints(stage, lender).of_step(steps));
        if last.exists() {
            fs_err::create_dir_all(&own.folder)?;
            link_or_copy(&last, &own.of_step(steps))?;
        }
        MetricsLog::copy_stage(lender, &self.folder, &stage.to_string())?;
        model.save(&stage.folder_in(&self.folder))?;
        self.record()?;
        Ok(true)
    }
}
