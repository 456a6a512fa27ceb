//! The folder for what playlike keeps between commands: downloads, and tuned GPU kernels.

use std::env;
use std::path::PathBuf;

use etcetera::BaseStrategy;

use crate::DataError;

/// `PLAYLIKE_HOME`, or else `playlike` in the user's cache folder.
pub fn home() -> Result<PathBuf, DataError> {
    match env::var_os("PLAYLIKE_HOME").filter(|home| !home.is_empty()) {
        Some(home) => Ok(home.into()),
        None => Ok(etcetera::choose_base_strategy().map_err(|_| DataError::NoHome)?.cache_dir().join("playlike")),
    }
}
