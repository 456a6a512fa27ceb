//! The keys of a stage's table that the training loop reads.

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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Keep {
    Best,
    Last,
}
