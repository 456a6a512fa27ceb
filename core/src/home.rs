//! The folder for what playlike keeps between commands: downloads, and tuned GPU kernels.

use std::path::PathBuf;
use std::{env, io};

use etcetera::BaseStrategy;

/// `PLAYLIKE_HOME`, or else `playlike` in the user's cache folder.
pub fn home() -> io::Result<PathBuf> {
    let unknown = "cannot find your cache folder; set PLAYLIKE_HOME to a folder for playlike's downloads";
    match env::var_os("PLAYLIKE_HOME").filter(|home| !home.is_empty()) {
        Some(home) => Ok(home.into()),
        None => Ok(etcetera::choose_base_strategy().or(Err(io::Error::other(unknown)))?.cache_dir().join("playlike")),
    }
}
