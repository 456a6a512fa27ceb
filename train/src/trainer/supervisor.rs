//! What surrounds the loop in a long stage: progress, logging, validation, checkpoints, and
//! stopping when the loss is no longer a number.

use std::mem;
use std::num::NonZeroU64;
use std::path::Path;
use std::time::Instant;

use playlike_data::progress::{Progress, Task, Unit};
use playlike_model::{Model, Weights};
use serde_json::Value;

use super::checkpoint::{Saved, Validated};
use super::metrics_log::MetricsLog;
use super::{Checkpoints, Objective, Readings, Trainer};
use crate::config::{Keep, Validation};
use crate::{Stage, TrainError};

pub struct Supervisor<'a, O: Objective> {
    pub stage: Stage,
    pub settings: &'a Value,
    pub checkpoints: Checkpoints,
    pub checkpoint_seconds: f64,
    pub metrics: &'a Path,
    pub log_every: NonZeroU64,
    pub validation: Validation,
    pub validation_set: Vec<O::Example>,
    /// The whole model around the module that is being trained.
    pub as_model: &'a dyn Fn(O::Module) -> Model,
    pub progress: &'a dyn Progress,
}

pub struct Trained {
    pub model: Model,
    pub steps: u64,
    /// If there is anything to validate on.
    pub validated: Option<Validated>,
}

/// What changes as the stage goes on.
struct Watch {
    log: MetricsLog,
    task: Box<dyn Task>,
    /// Since the last line of the log.
    recent: Readings,
    last_log: (Instant, u64),
    last_save: Instant,
    saved_step: Option<u64>,
    best: Option<Validated>,
}

impl<O: Objective> Supervisor<'_, O> {
    pub fn train(&self, mut trainer: Trainer<O>, saved: Option<Saved>) -> Result<Trained, TrainError> {
        let saved_step = saved.as_ref().map(|saved| saved.header.step);
        let best = saved.as_ref().and_then(|saved| saved.header.best);
        if let Some(saved) = saved {
            self.checkpoints.restore(&mut trainer, saved)?;
            tracing::info!("{}: resuming after step {} of {}", self.stage, trainer.step, trainer.steps);
        }
        if self.validation_set.is_empty() {
            tracing::warn!("{}: no game is left for validation; raise `data.validation_share`", self.stage);
        }
        let batch = trainer.settings.batch_size.get() as u64;
        let unit = Unit::Items(if self.stage == Stage::Matcher { "sets" } else { "positions" });
        let label = self.stage.to_string();
        let mut watch = Watch {
            log: MetricsLog::open(self.metrics, &label, saved_step)?,
            task: self.progress.start(&label, unit, trainer.step * batch, Some(trainer.steps.saturating_mul(batch))),
            recent: Readings::default(),
            last_log: (Instant::now(), trainer.step),
            last_save: Instant::now(),
            saved_step,
            best,
        };
        trainer.run(|trainer, readings| self.after_step(&mut watch, trainer, readings))?;

        let last = self.validate(&mut watch, &trainer)?;
        self.save(&mut watch, &trainer)?;
        let earlier_best = watch.best.filter(|best| self.validation.keep == Keep::Best && best.step != trainer.step);
        let (model, validated) = match earlier_best {
            Some(best) => {
                tracing::info!("{}: keeping the model of step {}, which validated best", self.stage, best.step);
                (Model::load(&self.checkpoints.best(), &trainer.device)?, Some(best))
            }
            None => ((self.as_model)(trainer.module()), last),
        };
        Ok(Trained { model, steps: trainer.steps, validated })
    }

    fn after_step(&self, watch: &mut Watch, trainer: &Trainer<O>, readings: Readings) -> Result<(), TrainError> {
        watch.recent.add(readings, 1.0);
        watch.task.advance(trainer.settings.batch_size.get() as u64);
        let is_last = trainer.step == trainer.steps;
        if trainer.step % self.log_every == 0 || is_last {
            self.log(watch, trainer)?;
        }
        // `train` validates and saves after the last step, even if there were no steps to do.
        let validates = trainer.step % self.validation.every == 0 && !is_last;
        if validates {
            self.validate(watch, trainer)?;
        }
        if validates || (watch.last_save.elapsed().as_secs_f64() >= self.checkpoint_seconds && !is_last) {
            self.save(watch, trainer)?;
        }
        Ok(())
    }

    fn log(&self, watch: &mut Watch, trainer: &Trainer<O>) -> Result<(), TrainError> {
        let readings = mem::take(&mut watch.recent);
        let mut figures = self.read(watch, trainer, &readings)?;
        let (since, from_step) = mem::replace(&mut watch.last_log, (Instant::now(), trainer.step));
        let examples = (trainer.step - from_step) as f64 * trainer.settings.batch_size.get() as f64;
        watch.task.status(format!("loss {:.3}", figures[0].1));
        figures.push(("learning_rate", trainer.learning_rate(trainer.step - 1)));
        figures.push(("examples_per_second", examples / since.elapsed().as_secs_f64()));
        Ok(watch.log.write("train", trainer.step, &figures)?)
    }

    fn validate(&self, watch: &mut Watch, trainer: &Trainer<O>) -> Result<Option<Validated>, TrainError> {
        let figures = self.read(watch, trainer, &trainer.evaluate(&self.validation_set))?;
        let Some(&(_, loss)) = figures.first() else { return Ok(None) };
        watch.log.write("validation", trainer.step, &figures)?;
        let shown: Vec<String> = figures.iter().map(|(name, value)| format!("{name} {value:.3}")).collect();
        tracing::info!("{} step {}/{}: validation {}", self.stage, trainer.step, trainer.steps, shown.join(", "));
        let top1 = figures.iter().find(|&&(name, _)| name == "top1").map(|&(_, top1)| top1);
        let validated = Validated { step: trainer.step, loss, top1 };
        if watch.best.is_none_or(|best| loss < best.loss) {
            (self.as_model)(trainer.module()).save(&self.checkpoints.best())?;
            watch.best = Some(validated);
        }
        Ok(Some(validated))
    }

    /// Never replaces a good checkpoint by a broken one.
    fn save(&self, watch: &mut Watch, trainer: &Trainer<O>) -> Result<(), TrainError> {
        self.read(watch, trainer, &watch.recent)?;
        let weights = Weights::of(&trainer.module);
        if weights.first_not_finite().is_some() {
            return Err(self.diverged(watch, trainer));
        }
        self.checkpoints.write(trainer, weights, self.settings, watch.best)?;
        (self.as_model)(trainer.module()).save(&self.checkpoints.last())?;
        (watch.saved_step, watch.last_save) = (Some(trainer.step), Instant::now());
        Ok(())
    }

    /// A NaN in any step survives in the sums, so it is seen here however seldom they are read.
    fn read(
        &self,
        watch: &Watch,
        trainer: &Trainer<O>,
        readings: &Readings,
    ) -> Result<Vec<(&'static str, f64)>, TrainError> {
        let figures = readings.read();
        if figures.iter().all(|(_, value)| value.is_finite()) {
            Ok(figures)
        } else {
            Err(self.diverged(watch, trainer))
        }
    }

    fn diverged(&self, watch: &Watch, trainer: &Trainer<O>) -> TrainError {
        let kept = watch.saved_step.map_or("No checkpoint had been taken yet".into(), |step| {
            let last = self.checkpoints.last();
            format!("The model of step {step} is kept in {}; `init_from` can start a new run from it", last.display())
        });
        TrainError::Diverged { stage: self.stage.to_string(), step: trainer.step, kept }
    }
}
