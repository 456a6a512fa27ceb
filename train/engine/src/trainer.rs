//! The one training loop. A stage is an [`Objective`]; the loop knows nothing else about it.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;

use burn::module::Module;
use burn::tensor::Device;
use playlike_core::batches::Cursor;
use playlike_core::seed::Seed;
use playlike_nn::{ForwardContext, Precision, Weights, ops};

use crate::divergence::cross_entropy;
use crate::pooling::Pool;
use crate::ranks::Ranks;
use crate::settings::Optimisation;
use crate::{EngineError, Gradients, Objective, Optimiser, StepMetrics, clipping_factor};

const LOSSES_TO_JUDGE_A_FIT_BY: usize = 128;
/// A fit should lower the loss on what it was fitted to. One that multiplies it by more than this has diverged.
const MOST_RISE: f64 = 1.25;

pub struct Trainer<'a, O: Objective> {
    pub(crate) objective: &'a O,
    pub(crate) settings: Optimisation,
    precision: Precision,
    pub(crate) ranks: Ranks,
    pool: Pool,
    seed: Seed,
    pub(crate) device: Device,
    pub(crate) steps: u64,
    pub(crate) module: O::Module,
    pub(crate) optimiser: Optimiser,
    /// Steps done.
    pub(crate) step: u64,
    pub(crate) cursor: Cursor,
}

impl<'a, O: Objective> Trainer<'a, O> {
    pub fn new(objective: &'a O, module: O::Module, settings: Optimisation, seed: Seed) -> Result<Self, EngineError> {
        let steps = settings.length(|| objective.epoch_size())?;
        let optimiser = Optimiser::new(settings.weight_decay);
        Ok(Self {
            objective,
            settings,
            precision: Precision::F32,
            ranks: Ranks::default(),
            pool: Pool::default(),
            seed,
            device: module.devices().swap_remove(0),
            steps,
            module: module.train(),
            optimiser,
            step: 0,
            cursor: Cursor::default(),
        })
    }

    /// For the steps. Validation stays in f32, so that runs can be compared.
    pub fn in_precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// The objective must give this rank's part of each batch. All ranks must call it.
    pub fn among(self, ranks: Ranks) -> Self {
        Self { ranks, pool: Pool::of(ranks, &self.device), ..self }
    }

    /// Fails unless the weights are of this module.
    pub(crate) fn restore(
        &mut self,
        step: u64,
        cursor: Cursor,
        weights: Weights,
        moments: [Weights; 2],
    ) -> Result<(), String> {
        self.module = weights.load_into(self.module())?.train();
        self.optimiser.restore(moments, &self.device);
        (self.step, self.cursor) = (step, cursor);
        Ok(())
    }

    /// Trains to the last step, or until `after_step`, which is shown each step's metrics, breaks off.
    pub fn run(
        &mut self,
        mut after_step: impl FnMut(&Self, StepMetrics) -> Result<ControlFlow<()>, EngineError>,
    ) -> Result<(), EngineError> {
        let remaining = self.steps.saturating_sub(self.step) as usize;
        for batch in self.objective.batches(self.settings.batch_size, self.cursor).take(remaining) {
            let batch = batch?;
            let metrics = self.learn_from(&batch.examples);
            self.cursor = batch.next;
            if after_step(self, metrics)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// A short stage, with no logs or checkpoints. Fails if it diverges.
    pub fn fit(mut self, stage: &str) -> Result<O::Module, EngineError> {
        let sample = self.objective.batches(self.sample_of(LOSSES_TO_JUDGE_A_FIT_BY), Cursor::default()).next();
        let sample = sample.transpose()?;
        let sample = sample.map(|batch| batch.examples).unwrap_or_default();
        let loss = |trainer: &Self| cross_entropy(&trainer.evaluate(&sample).read()).unwrap_or(0.0);
        let before = loss(&self);
        self.run(|_, _| Ok(ControlFlow::Continue(())))?;
        let symptom = match loss(&self) {
            after if after.is_nan() || Weights::of(&self.module).first_not_finite().is_some() => {
                "its loss is not a number".into()
            }
            after if after > MOST_RISE * before => {
                format!("its loss on its own examples rose from {before:.2} to {after:.2}")
            }
            _ => return Ok(self.module()),
        };
        Err(EngineError::Diverged {
            stage: stage.into(),
            step: self.step,
            symptom,
            kept: "The model is unchanged".into(),
        })
    }

    /// One step of the optimiser. Nothing is read back from the device, unless ranks have to meet on the host.
    pub fn learn_from(&mut self, examples: &[O::Example]) -> StepMetrics {
        ops::chain(&self.device.clone(), || {
            let (mut gradients, mut metrics) = self.gradients(examples);
            let norm = if self.ranks.is_alone() {
                gradients.norm()
            } else {
                metrics = metrics.pooled(self.pool, self.share_of_batch(examples));
                self.module = self.pool.with_leaders_statistics(self.module.clone());
                self.pool.sum_gradients(&mut gradients, &self.device)
            };
            let scale = clipping_factor(norm.clone(), self.settings.clip_norm);
            let (rate, objective) = (self.settings.learning_rate_at(self.step, self.steps), self.objective);
            self.step += 1;
            let rate_of = |name: &str| rate * objective.rate_factor(name);
            self.optimiser
                .step(self.step, &mut self.module, gradients, scale, rate_of, |name| objective.uses_muon(name));
            metrics.with("gradient_norm", norm)
        })
    }

    /// How many examples it takes for a mean over so many `losses`.
    pub(crate) fn sample_of(&self, losses: usize) -> NonZeroUsize {
        NonZeroUsize::new(losses / self.objective.losses_per_example()).unwrap_or(NonZeroUsize::MIN)
    }

    /// By all ranks together.
    pub(crate) fn examples_seen(&self) -> u64 {
        self.step.saturating_mul(self.settings.batch_size.get() as u64)
    }

    fn share_of_batch(&self, examples: &[O::Example]) -> f64 {
        if self.ranks.is_alone() { 1.0 } else { examples.len() as f64 / self.settings.batch_size.get() as f64 }
    }

    /// Of this rank's part of the batch's mean loss, summed over micro-batches.
    pub fn gradients(&self, examples: &[O::Example]) -> (Gradients, StepMetrics) {
        let seed = self.seed.named("dropout").nth(self.step);
        let seed = if self.ranks.is_leader() { seed } else { seed.named("rank").nth(self.ranks.part.index() as u64) };
        // For the stock dropout, which on a GPU draws from the device's generator.
        self.device.seed(seed.0);
        let (mut gradients, mut metrics) = (Gradients::default(), StepMetrics::default());
        for (number, (part, share)) in self.micro_batches(examples).enumerate() {
            let ctx = self.objective.context(seed.nth(number as u64)).with_precision(self.precision);
            let loss = self.objective.loss(&self.module, part, &ctx);
            metrics.add(StepMetrics::of(&loss), share);
            gradients.add(&self.module, loss.total * (share * self.share_of_batch(examples)));
        }
        (gradients, metrics)
    }

    /// The loss without dropout, and with batch norm's running statistics.
    pub fn evaluate(&self, examples: &[O::Example]) -> StepMetrics {
        let module = self.module();
        let mut metrics = StepMetrics::default();
        for (part, share) in self.micro_batches(examples) {
            metrics.add(StepMetrics::of(&self.objective.loss(&module, part, &ForwardContext::inference())), share);
        }
        metrics
    }

    /// As [`Self::evaluate`], with the work divided between the ranks.
    pub(crate) fn evaluate_together(&self, examples: &[O::Example]) -> StepMetrics {
        if self.ranks.is_alone() || examples.is_empty() {
            return self.evaluate(examples);
        }
        let own = self.ranks.part.range_of(examples.len());
        // One who has no example still has to send as many figures as the others.
        let at_least_one = if own.is_empty() { &examples[..1] } else { &examples[own.clone()] };
        self.evaluate(at_least_one).pooled(self.pool, own.len() as f64 / examples.len() as f64)
    }

    pub(crate) fn of_each_rank(&self, checksum: &str) -> Vec<String> {
        self.ranks.gather(checksum.as_bytes()).iter().map(|bytes| String::from_utf8_lossy(bytes).into()).collect()
    }

    /// The module as it stands, for inference.
    pub fn module(&self) -> O::Module {
        self.module.valid()
    }

    /// Parts of nearly equal size, since batch norm would be noisy on a small remainder.
    fn micro_batches<'e>(&self, examples: &'e [O::Example]) -> impl Iterator<Item = (&'e [O::Example], f64)> {
        let count = examples.len().div_ceil(self.settings.micro_batch_size.get()).max(1);
        let parts = examples.chunks(examples.len().div_ceil(count).max(1));
        parts.map(|part| (part, part.len() as f64 / examples.len() as f64))
    }
}
