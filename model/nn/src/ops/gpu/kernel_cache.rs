//! Keeping compiled kernels between runs.

use cubecl_runtime::config::cache::CacheConfig;
use cubecl_runtime::config::{CubeClRuntimeConfig, RuntimeConfig};

/// Keeps them under `PLAYLIKE_HOME`, unless a `cubecl.toml` names another place. Only the first call counts.
pub fn keep_kernels(rank: usize) {
    let mut config = CubeClRuntimeConfig::from_current_dir().override_from_env();
    config.compilation.cache = true;
    if let (Ok(home), CacheConfig::Target) = (playlike_core::home(), &config.environment.path) {
        config.environment.path = CacheConfig::Directory(home.join("kernels"));
    }
    if rank > 0 {
        // Ranks on several machines cannot share a database through a network file system.
        config.environment.name += &format!("-rank-{rank}");
    }
    CubeClRuntimeConfig::try_set(config);
}
