//! What surrounds the loop in a long stage: progress, logging, validation, checkpoints, and
//! stopping early, at a signal or when training diverges.

use std::num::NonZeroU64;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Instant;
use std::{io, mem};

use playlike_core::progress::{Progress, Task, Unit};
use playlike_core::stored::Checksum;
use playlike_nn::Weights;
use serde_json::Value;

use crate::checkpoint::{Checkpoint, State, Validated};
use crate::divergence::{HOPELESS, WORST_SPIKE, symptom};
use crate::metrics_log::{MetricsLog, Split};
use crate::settings::{Keep, Validation};
use crate::stop::Deferral;
use crate::{Checkpoints, EngineError, Objective, StepMetrics, Trainer};

/// Enough to tell weights that have diverged.
const LOSSES_TO_TRY_A_CHECKPOINT_ON: usize = 32;

pub struct Callbacks<'a, O: Objective> {
    /// Its name, and that of its table in the config.
    pub stage: &'a str,
    /// What to call its examples.
    pub examples: &'static str,
    pub settings: &'a Value,
    pub checkpoints: Checkpoints,
    pub run_folder: &'a Path,
    pub log_every: NonZeroU64,
    pub validation: Validation,
    pub validation_set: Vec<O::Example>,
    /// Whether a stage that has a checkpoint ends there.
    pub accepts: bool,
    /// Writes a model folder, with the whole model around the module that is being trained.
    pub save_model: &'a dyn Fn(O::Module, &Path) -> io::Result<()>,
    pub progress: &'a dyn Progress,
}

pub struct Trained<M> {
    pub module: M,
    /// Those that were done.
    pub steps: u64,
    /// If there is anything to validate on.
    pub validated: Option<Validated>,
    /// Of the weights that each rank held after the last step.
    pub rank_checksums: Vec<String>,
}

/// What changes as the stage goes on.
struct Watch {
    /// The leader's alone.
    log: Option<MetricsLog>,
    task: Box<dyn Task>,
    signals: Deferral,
    unlogged: StepMetrics,
    last_log: (Instant, u64),
    last_save: Instant,
    saved_step: Option<u64>,
    best: Option<(Validated, Weights)>,
    latest: Option<Validated>,
}

impl<O: Objective> Callbacks<'_, O> {
    pub fn train(
        &self,
        mut trainer: Trainer<O>,
        checkpoint: Option<Checkpoint>,
    ) -> Result<Trained<O::Module>, EngineError> {
        let mut watch = self.begin(&mut trainer, checkpoint)?;
        self.go_through(&mut watch, &mut trainer).map_err(|error| match error {
            EngineError::Io(cause) => {
                EngineError::CannotSave { cause, stage: self.stage.into(), saved_step: watch.saved_step }
            }
            other => other,
        })?;
        let rank_checksums = trainer.of_each_rank(&Weights::of(&trainer.module).checksum());
        if rank_checksums.iter().any(|each| *each != rank_checksums[0]) {
            tracing::warn!(
                "{}: the ranks' weights have drifted apart, as unlike GPUs' can; rank 0's are kept",
                self.stage
            );
        }
        let (module, validated) = match watch.best {
            Some((best, weights)) if self.validation.keep == Keep::Best && best.step != trainer.step => {
                tracing::info!("{}: keeping the model of step {}, which validated best", self.stage, best.step);
                let module = weights.load_into(trainer.module());
                (module.map_err(|problem| self.checkpoints.unreadable(trainer.step, problem))?, Some(best))
            }
            _ => (trainer.module(), watch.latest),
        };
        Ok(Trained { module, steps: trainer.step, validated, rank_checksums })
    }

    fn begin(&self, trainer: &mut Trainer<O>, checkpoint: Option<Checkpoint>) -> Result<Watch, EngineError> {
        let (mut saved_step, mut best, mut unlogged) = Default::default();
        if let Some(Checkpoint { state, weights, moments, best_weights }) = checkpoint {
            best = state.best.map(|figures| (figures, best_weights.unwrap_or_else(|| weights.clone())));
            let restored = trainer.restore(state.step, state.cursor, weights, moments);
            restored.map_err(|problem| self.checkpoints.unreadable(state.step, problem))?;
            (saved_step, unlogged) = (Some(state.step), StepMetrics::from_sums(state.unlogged, &trainer.device));
            tracing::info!("{}: resuming after step {} of {}", self.stage, trainer.step, trainer.steps);
        }
        let start = format!("{} {} {}", self.settings, trainer.step, Weights::of(&trainer.module).checksum());
        let starts = trainer.of_each_rank(&Checksum::of_text(&start));
        if let Some(odd) = starts.iter().position(|each| *each != starts[0]) {
            return Err(EngineError::Ranks(format!(
                "rank {odd} has other data, settings or weights than rank 0; give all ranks one run folder that they share"
            )));
        }
        if self.validation_set.is_empty() {
            tracing::warn!("{}: nothing is left for validation; raise `data.validation_share`", self.stage);
        }
        let (batch, unit) = (trainer.settings.batch_size.get() as u64, Unit::Items(self.examples));
        Ok(Watch {
            log: trainer
                .ranks
                .is_leader()
                .then(|| MetricsLog::open(self.run_folder, self.stage, trainer.step))
                .transpose()?,
            task: self.progress.start(
                self.stage,
                unit,
                trainer.examples_seen(),
                Some(trainer.steps.saturating_mul(batch)),
            ),
            signals: Deferral::begin(),
            unlogged,
            last_log: (Instant::now(), trainer.step),
            last_save: Instant::now(),
            saved_step,
            best,
            latest: None,
        })
    }

    fn go_through(&self, watch: &mut Watch, trainer: &mut Trainer<O>) -> Result<(), EngineError> {
        // A stop does not wait for its step's validation, and the log has dropped it. To repeat one changes nothing.
        if self.validates_on_the_way(trainer) || watch.best.as_ref().is_some_and(|(best, _)| best.step == trainer.step)
        {
            self.validate(watch, trainer)?;
        }
        if self.accepts && watch.saved_step.is_some() {
            tracing::info!("{}: accepted as it stands, after step {} of {}", self.stage, trainer.step, trainer.steps);
        } else if self.goes_on(watch, trainer).is_continue() {
            trainer.run(|trainer, metrics| self.after_step(watch, trainer, metrics))?;
        }
        if watch.latest.is_none_or(|latest| latest.step != trainer.step) {
            self.validate(watch, trainer)?;
        }
        self.save(watch, trainer)
    }

    /// Breaks once patience has run out. Every rank has the same validations, and so decides alike.
    fn goes_on(&self, watch: &Watch, trainer: &Trainer<O>) -> ControlFlow<()> {
        let Validation { every, patience, .. } = self.validation;
        let (stage, step) = (self.stage, trainer.step);
        match watch.best.as_ref().zip(patience).filter(|_| step < trainer.steps) {
            Some(((best, _), patience)) if step / every - best.step / every >= patience.get() => {
                tracing::info!(
                    "{stage}: stopping early after step {step}, as validation has not improved since step {}; \
                     a higher `{stage}.validation.patience` would go on",
                    best.step
                );
                ControlFlow::Break(())
            }
            _ => ControlFlow::Continue(()),
        }
    }

    fn validates_on_the_way(&self, trainer: &Trainer<O>) -> bool {
        (1..trainer.steps).contains(&trainer.step) && trainer.step % self.validation.every == 0
    }

    fn after_step(
        &self,
        watch: &mut Watch,
        trainer: &Trainer<O>,
        metrics: StepMetrics,
    ) -> Result<ControlFlow<()>, EngineError> {
        watch.unlogged.add(metrics, 1.0);
        watch.task.advance(trainer.settings.batch_size.get() as u64);
        let is_last = trainer.step == trainer.steps;
        if trainer.step % self.log_every == 0 || is_last {
            self.log(watch, trainer)?;
        }
        // A signal reaches the ranks at different moments, and all must stop after the same step.
        let signals = trainer.ranks.gather(&[watch.signals.take_signal().unwrap_or(0)]).concat();
        if let Some(signal) = signals.into_iter().find(|&signal| signal != 0) {
            self.save(watch, trainer)?;
            trainer.ranks.wait();
            return Err(EngineError::Stopped { signal, stage: self.stage.into(), step: trainer.step });
        }
        let validates = self.validates_on_the_way(trainer);
        if validates {
            self.validate(watch, trainer)?;
        }
        let is_due = watch.last_save.elapsed().as_secs_f64() >= self.checkpoints.seconds
            || self.checkpoints.steps.is_some_and(|every| trainer.step % every == 0);
        if validates || (is_due && !is_last) {
            self.save(watch, trainer)?;
        }
        Ok(self.goes_on(watch, trainer))
    }

    fn log(&self, watch: &mut Watch, trainer: &Trainer<O>) -> Result<(), EngineError> {
        let metrics = mem::take(&mut watch.unlogged);
        let is_last_word = trainer.step == trainer.steps && self.validation_set.is_empty();
        let mut figures = self.read(watch, trainer, &metrics, if is_last_word { HOPELESS } else { WORST_SPIKE })?;
        let (since, from_step) = mem::replace(&mut watch.last_log, (Instant::now(), trainer.step));
        let examples = (trainer.step - from_step) as f64 * trainer.settings.batch_size.get() as f64;
        watch.task.status(format!("loss {:.3}", figures[0].1));
        figures.push(("learning_rate", trainer.settings.learning_rate_at(trainer.step - 1, trainer.steps)));
        figures.push(("examples_per_second", examples / since.elapsed().as_secs_f64()));
        Ok(watch
            .log
            .iter_mut()
            .try_for_each(|log| log.write(Split::Train, trainer.step, trainer.examples_seen(), &figures))?)
    }

    fn validate(&self, watch: &mut Watch, trainer: &Trainer<O>) -> Result<(), EngineError> {
        let figures = self.read(watch, trainer, &trainer.evaluate_together(&self.validation_set), HOPELESS)?;
        let Some(&(_, loss)) = figures.first() else { return Ok(()) };
        watch
            .log
            .iter_mut()
            .try_for_each(|log| log.write(Split::Validation, trainer.step, trainer.examples_seen(), &figures))?;
        let shown: Vec<String> = figures.iter().map(|(name, value)| format!("{name} {value:.3}")).collect();
        tracing::info!("{} step {}/{}: validation {}", self.stage, trainer.step, trainer.steps, shown.join(", "));
        let top1 = figures.iter().find(|&&(name, _)| name == "top1").map(|&(_, top1)| top1);
        let validated = Validated { step: trainer.step, loss, top1 };
        watch.latest = Some(validated);
        if watch.best.as_ref().is_none_or(|(best, _)| loss < best.loss) {
            watch.best = Some((validated, Weights::of(&trainer.module)));
            if trainer.ranks.is_leader() {
                (self.save_model)(trainer.module(), &self.checkpoints.best())?;
            }
        }
        Ok(())
    }

    /// Never adds a broken checkpoint, which would push out a good one.
    fn save(&self, watch: &mut Watch, trainer: &Trainer<O>) -> Result<(), EngineError> {
        if !trainer.ranks.is_leader() {
            return Ok(());
        }
        self.read(watch, trainer, &watch.unlogged, WORST_SPIKE)?;
        // A step's loss is from before its update, and so says nothing of the weights that are about to be saved.
        let sample = trainer.sample_of(LOSSES_TO_TRY_A_CHECKPOINT_ON).get();
        let examples = &self.validation_set[..self.validation_set.len().min(sample)];
        self.read(watch, trainer, &trainer.evaluate(examples), HOPELESS)?;
        let (weights, &Trainer { step, cursor, .. }) = (Weights::of(&trainer.module), trainer);
        if weights.first_not_finite().is_some() {
            return Err(self.diverged(watch, trainer, "a weight is not a number".into()));
        }
        let best = watch.best.as_ref();
        let unlogged = watch.unlogged.sums();
        self.checkpoints.add(Checkpoint {
            state: State { settings: self.settings.clone(), step, cursor, best: best.map(|best| best.0), unlogged },
            weights,
            moments: trainer.optimiser.moments(),
            best_weights: best.filter(|(best, _)| best.step != step).map(|(_, weights)| weights.clone()),
        })?;
        watch.saved_step = Some(step);
        (self.save_model)(trainer.module(), &self.checkpoints.last())?;
        watch.last_save = Instant::now();
        Ok(())
    }

    /// A NaN in any step survives in the sums, so it is seen here however seldom they are read.
    fn read(
        &self,
        watch: &Watch,
        trainer: &Trainer<O>,
        metrics: &StepMetrics,
        most_cross_entropy: f64,
    ) -> Result<Vec<(&'static str, f64)>, EngineError> {
        let figures = metrics.read();
        match symptom(&figures, most_cross_entropy) {
            Some(symptom) => Err(self.diverged(watch, trainer, symptom)),
            None => Ok(figures),
        }
    }

    fn diverged(&self, watch: &Watch, trainer: &Trainer<O>, symptom: String) -> EngineError {
        let kept = watch.saved_step.map_or("No checkpoint had been taken yet".into(), |step| {
            let last = self.checkpoints.last();
            format!("The model of step {step} is kept in {}; `init_from` can start a new run from it", last.display())
        });
        EngineError::Diverged { stage: self.stage.into(), step: trainer.step, symptom, kept }
    }
}
