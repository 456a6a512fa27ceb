//! Walking through a run's stages as `run` would, with a few steps in place of each one's training.

use std::cell::Cell;
use std::time::Instant;

use playlike_data::History;
use playlike_engine::settings::Validation;
use playlike_engine::{Cost, Objective, Trainer};
use playlike_model::ChessModel;
use serde::Serialize;

use super::{Run, Stage};
use crate::TrainError;

/// Of the one prototype who stands for all in the matcher's trial. An episode's cost grows with its history, so
/// that stage reads all of theirs.
const MATCHER_SAMPLE: usize = 512;

#[derive(Debug, Serialize)]
pub struct StagePlan {
    pub stage: Stage,
    /// Of the network.
    pub parameters: usize,
    /// The folder of a finished model that would be used.
    pub found: Option<String>,
    pub estimate: Option<Estimate>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Estimate {
    pub steps: u64,
    /// By the stage's checkpoint.
    pub steps_done: u64,
    /// For what is left, with validation and with reading the prototypes.
    pub seconds: f64,
    /// The most that the process held during the trial.
    pub memory_bytes: u64,
    pub gpu_memory_bytes: Option<u64>,
}

/// The stage that is being tried.
#[derive(Clone, Copy)]
pub struct Trial {
    began: Instant,
    /// How many times more positions the stage reads beforehand than its trial does.
    scale: f64,
    /// After a stage that is yet to be trained it is not, and nothing that is stored applies.
    pub is_start_known: bool,
    times: bool,
    estimate: Option<Estimate>,
}

pub type TrialSlot = Cell<Option<Trial>>;

impl Trial {
    pub fn epoch_size(self, objective: &impl Objective) -> Result<usize, TrainError> {
        Ok((objective.epoch_size()? as f64 * self.scale) as usize)
    }
}

impl Run<'_> {
    /// Fails where `run` would. Without `times`, it takes no steps.
    pub(super) fn try_stages(&self, times: bool) -> Result<Vec<StagePlan>, TrainError> {
        let (mut plans, mut earlier) = (Vec::<StagePlan>::new(), None);
        for stage in Stage::trained_by_run(&self.config) {
            let start = self.starting_model(stage, |_| Ok(earlier.take().expect("the stages come in order")))?;
            let (settings, parameters) = (self.settings(stage, &start), ChessModel::parameters(&start.network));
            let own = stage.folder_in(&self.folder);
            let is_start_known =
                stage.init_from(&self.config).is_some() || plans.last().is_none_or(|last| last.found.is_some());
            let found = match is_start_known {
                true if self.is_done(stage, &settings, true)? => Some(own),
                true => self.lender_of(stage, &settings)?.map(|run| stage.folder_in(run)),
                _ => None,
            };
            let mut estimate = None;
            earlier = Some(match &found {
                Some(folder) => ChessModel::load(folder, &self.compute.device)?,
                None => {
                    self.trial.set(Some(Trial {
                        began: Instant::now(),
                        scale: self.scale_of(stage),
                        is_start_known,
                        times,
                        estimate: None,
                    }));
                    let (trained, _) = self.train_model(stage, start, &settings)?;
                    estimate = self.trial.take().and_then(|trial| trial.estimate);
                    trained.module
                }
            });
            plans.push(StagePlan {
                stage,
                parameters,
                found: found.map(|folder| folder.display().to_string()),
                estimate,
            });
        }
        Ok(plans)
    }

    /// In place of the stage's training.
    pub(super) fn time_steps<O: Objective>(
        &self,
        stage: Stage,
        trainer: &mut Trainer<O>,
        [steps_done, steps]: [u64; 2],
        validation_examples: usize,
    ) -> Result<(), TrainError> {
        let Some(trial) = self.trial.get().filter(|trial| trial.times) else { return Ok(()) };
        let reading = trial.began.elapsed().as_secs_f64() * trial.scale;
        let Cost { seconds_a_step, seconds_a_validated_example, host_bytes, gpu_bytes } = trainer.try_out()?;
        let Validation { every, size, .. } = stage.loop_settings(&self.config).2;
        let left =
            if steps_done > 0 && self.accepts(stage, Some(steps_done))? { 0 } else { steps.saturating_sub(steps_done) };
        let validated = (left / every + 1) as f64 * (validation_examples as f64 * trial.scale).min(size as f64);
        let seconds = reading + left as f64 * seconds_a_step + validated * seconds_a_validated_example;
        let estimate = Estimate { steps, steps_done, seconds, memory_bytes: host_bytes, gpu_memory_bytes: gpu_bytes };
        self.trial.set(Some(Trial { estimate: Some(estimate), ..trial }));
        Ok(())
    }

    /// The histories of the model's prototypes, in its order. In a trial, the longest stands for all.
    pub(super) fn prototype_histories(
        &self,
        stage: Stage,
        model: &ChessModel,
    ) -> impl ExactSizeIterator<Item = Result<History, TrainError>> {
        let (players, is_trial) = (&self.players, self.trial.get().is_some());
        let longest = players.prototypes.iter().zip(&players.prototype_positions).max_by_key(|(_, count)| *count);
        let names = match longest.filter(|_| is_trial) {
            Some((longest, _)) => vec![longest.name.clone()],
            None => model.prototypes.iter().map(|prototype| prototype.name.clone()).collect(),
        };
        names.into_iter().map(move |name| {
            let mut history = players.prototype_history(&name)?;
            Ok(if is_trial && stage == Stage::Matcher { history.split_off_last(MATCHER_SAMPLE) } else { history })
        })
    }

    fn scale_of(&self, stage: Stage) -> f64 {
        let (most, sample) = match stage {
            Stage::Population | Stage::Enrich => return 1.0,
            Stage::Matcher => (self.config.matcher.positions.get(), MATCHER_SAMPLE),
            Stage::Episodes => (self.config.episodes.positions.get(), usize::MAX),
        };
        let read = self.players.prototype_positions.iter().map(|&count| count.min(most));
        read.clone().sum::<usize>() as f64 / read.max().unwrap_or(1).min(sample) as f64
    }
}
