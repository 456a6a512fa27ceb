use std::io;
use std::path::PathBuf;

use playlike_core::stored::StoredError;

#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Stored(#[from] StoredError),
    #[error(
        "there is no model at {0}; give `starter`, `maia1`, `maia1-plus`, `maia3-5m`, a model folder, \
         a run folder with a finished stage, a Maia-2 or Maia-3 .pt file or a Maia-1 .pb.gz file"
    )]
    Missing(PathBuf),
    #[error("the `{format}` format cannot hold this model: {reason}; export it as {instead}")]
    Unfit { format: &'static str, reason: &'static str, instead: &'static str },
    #[error("this needs {what}, and {path} is missing; run `playlike fetch {fetch}`")]
    NotInstalled { what: &'static str, path: PathBuf, fetch: String },
    #[error(
        "{path} was trained on other `{name}` weights than the ones found; put those back, or run `playlike fetch {name}` again"
    )]
    OtherBackbone { path: PathBuf, name: &'static str },
    #[error(
        "{0} reads the clocks; give `--time-control BASE+INCREMENT`, and `--clock SECONDS` for positions that have no \
         clock. In a config, set `time_control` and `clock` under `model.maia3` or `sweep.timing`"
    )]
    NeedsClocks(PathBuf),
    #[error(
        "Maia-1 has no embeddings, so it cannot be trained, learn a player or play as one; \
         use `maia1-plus`, or build on Maia-1 with `model.tower.kind = \"maia1\"`"
    )]
    NoEmbeddings,
    #[error(
        "{path} was fitted to another model ({needed}checksum {fitted_to:.12}, and this one has {given:.12}); \
         give that model as `--model`, or run `playlike adapt` again with this one"
    )]
    /// `needed` begins the description of that model, if it is known by more than its checksum.
    OtherModel { path: PathBuf, needed: String, fitted_to: String, given: String },
    #[error(
        "{0} needs the memory network of a run's `episodes` stage, and this model has none; give that run as `--model`"
    )]
    NoMemoryNetwork(PathBuf),
}
