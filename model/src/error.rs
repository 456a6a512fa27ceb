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
        "there is no model at {0}; give `starter`, `maia1`, `maia1-plus`, a model folder, \
         a run folder with a finished stage, a Maia-2 .pt file or a Maia-1 .pb.gz file"
    )]
    Missing(PathBuf),
    #[error("the `{format}` format cannot hold this model: {reason}; export it as {instead}")]
    Unfit { format: &'static str, reason: &'static str, instead: &'static str },
    #[error("this needs the Maia-1 networks, and {0} is missing; install them with `playlike fetch maia1`")]
    NoMaia1(PathBuf),
    #[error("{0} was trained on other Maia-1 networks than the installed ones; run `playlike fetch maia1` again")]
    OtherMaia1(PathBuf),
    #[error(
        "{path} was fitted to another model ({needed}checksum {fitted_to:.12}, and this one has {given:.12}); \
         give that model as `--model`, or run `playlike adapt` again with this one"
    )]
    /// `needed` begins the description of that model, if it is known by more than its checksum.
    OtherModel { path: PathBuf, needed: String, fitted_to: String, given: String },
}
