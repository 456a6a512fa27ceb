//! What every part of playlike needs, whatever it learns: stored files, the home folder, seeds, progress and shards.

pub mod arrays;
pub mod batches;
pub mod disk_cache;
mod home;
pub mod interrupt;
pub mod lock;
pub mod output;
pub mod panics;
pub mod progress;
pub mod seed;
mod shard;
mod softmax;
pub mod stored;
pub mod text;

pub use home::home;
pub use shard::Shard;
pub use softmax::{log_softmax, softmax};
