//! Rules on a config's values that their types cannot express.

use std::ops::RangeInclusive;

use crate::settings::Optimisation;

/// A hundred times the paper's batch.
const MAX_BATCH_SIZE: usize = 1 << 20;

/// A key, and what is wrong with its value.
pub type Problem = (String, String);

pub fn require(key: &str, holds: bool, otherwise: &str) -> Result<(), Problem> {
    holds.then_some(()).ok_or_else(|| (key.into(), otherwise.into()))
}

pub fn positive(key: &str, value: f64) -> Result<(), Problem> {
    require(key, value > 0.0 && value.is_finite(), "must be a number above 0")
}

pub fn not_negative(key: &str, value: f64) -> Result<(), Problem> {
    require(key, value >= 0.0 && value.is_finite(), "must be a number, 0 or above")
}

pub fn share(key: &str, value: f64) -> Result<(), Problem> {
    require(key, (0.0..1.0).contains(&value), "must be at least 0 and below 1")
}

pub fn within(key: &str, value: f64, range: RangeInclusive<f64>) -> Result<(), Problem> {
    require(key, range.contains(&value), &format!("must be from {} to {}", range.start(), range.end()))
}

pub fn optimiser(stage: &str, settings: Optimisation) -> Result<(), Problem> {
    let key = |name| format!("{stage}.{name}");
    not_negative(&key("epochs"), settings.epochs)?;
    let limit = format!("must be at most {MAX_BATCH_SIZE}");
    require(&key("batch_size"), settings.batch_size.get() <= MAX_BATCH_SIZE, &limit)?;
    positive(&key("learning_rate"), settings.learning_rate)?;
    not_negative(&key("weight_decay"), settings.weight_decay)?;
    not_negative(&key("clip_norm"), settings.clip_norm)
}
