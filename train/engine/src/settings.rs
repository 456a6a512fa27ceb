//! The keys of a stage's table that the training loop reads.

use std::f64::consts::PI;
use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};

/// A table with the optimiser's keys beside its own. `#[serde(flatten)]` would do the same, but
/// its errors no longer know which key they are about.
#[macro_export]
macro_rules! with_optimiser_keys {
    ($(#[$about:meta])* $name:ident { $($own:tt)* }) => {
        $(#[$about])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            /// Passes over the data. May be a fraction.
            pub epochs: f64,
            /// If given, the length of training, in place of `epochs`.
            pub steps: Option<u64>,
            /// Examples in each step of the optimiser.
            pub batch_size: std::num::NonZeroUsize,
            /// The most examples on the device at once. Gradients add up to the whole batch's.
            pub micro_batch_size: std::num::NonZeroUsize,
            pub learning_rate: f64,
            pub weight_decay: f64,
            pub warmup_steps: u64,
            pub schedule: $crate::settings::Schedule,
            /// The largest norm of all gradients together, or 0 for no limit.
            pub clip_norm: f64,
            $($own)*
        }

        impl $name {
            pub fn optimisation(&self) -> $crate::settings::Optimisation {
                $crate::settings::Optimisation {
                    epochs: self.epochs,
                    steps: self.steps,
                    batch_size: self.batch_size,
                    micro_batch_size: self.micro_batch_size,
                    learning_rate: self.learning_rate,
                    weight_decay: self.weight_decay,
                    warmup_steps: self.warmup_steps,
                    schedule: self.schedule,
                    clip_norm: self.clip_norm,
                }
            }
        }
    };
}

with_optimiser_keys! {
    /// What the training loop needs to know.
    Optimisation {}
}

impl Optimisation {
    /// `epoch_size` is asked only if the length is given in epochs.
    pub fn length<E>(&self, epoch_size: impl FnOnce() -> Result<usize, E>) -> Result<u64, E> {
        if let Some(steps) = self.steps {
            return Ok(steps);
        }
        let batches = epoch_size()? as f64 / self.batch_size.get() as f64;
        // A batch larger than the data is cut down to it, and makes one epoch.
        Ok((self.epochs * batches.max(1.0)).ceil() as u64)
    }

    /// For the step that has `done` steps before it, of `steps` in all.
    pub fn learning_rate_at(&self, done: u64, steps: u64) -> f64 {
        let &Self { learning_rate, warmup_steps, schedule, .. } = self;
        if done < warmup_steps {
            return learning_rate * (done + 1) as f64 / warmup_steps as f64;
        }
        let progress = (done - warmup_steps) as f64 / steps.saturating_sub(warmup_steps).max(1) as f64;
        match schedule {
            Schedule::Constant => learning_rate,
            Schedule::Cosine => learning_rate * (1.0 + (PI * progress).cos()) / 2.0,
        }
    }

    /// At least this many examples are on a device together, since each rank's part of a batch is cut evenly.
    pub fn examples_at_once(&self, ranks: usize) -> usize {
        let own = (self.batch_size.get() / ranks).max(1);
        own / own.div_ceil(self.micro_batch_size.get())
    }
}

/// How the learning rate goes on after the warm-up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Schedule {
    Constant,
    Cosine,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Validation {
    /// Steps between validations. The last step always has one.
    pub every: NonZeroU64,
    /// The most examples to validate on.
    pub size: usize,
    /// Which checkpoint becomes the stage's model.
    pub keep: Keep,
    /// The stage ends after so many validations in a row that are no better than the best.
    pub patience: Option<NonZeroU64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Keep {
    Best,
    Last,
}
