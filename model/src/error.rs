use std::io;
use std::path::PathBuf;

use playlike_encoding::stored::StoredError;

#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Stored(#[from] StoredError),
    #[error("there is no model at {0}; give a model folder, a run folder with a finished stage, or a Maia-2 .pt file")]
    Missing(PathBuf),
    #[error(
        "{path} was fitted to another model (checksum {fitted_to:.12}, and this one has {given:.12}); \
         give that model as `--model`, or run `playlike adapt` again with this one"
    )]
    OtherModel { path: PathBuf, fitted_to: String, given: String },
}
