//! Reading a run's settings from TOML, checking them, and noticing when they have changed.

mod layers;
pub mod rules;
mod unchanged;

use std::path::Path;

use serde_json::Value;

pub use self::layers::{Assignment, Defaults, Layers};
pub use self::unchanged::{Changes, differences};
use crate::EngineError;

pub fn require_unchanged(folder: &Path, recorded: &Value, current: &Value) -> Result<(), EngineError> {
    match Changes::between(recorded, current) {
        changes if changes.is_empty() => Ok(()),
        changes => Err(EngineError::SettingsChanged { folder: folder.into(), changes }),
    }
}
