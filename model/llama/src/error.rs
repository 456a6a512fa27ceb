use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum LlamaError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{path} is damaged, or not what its name says ({detail}); delete it, and get it again")]
    Unreadable { path: PathBuf, detail: String },
    #[error("{path}: {what} is not implemented; playlike reads {instead}")]
    NotImplemented { path: PathBuf, what: String, instead: String },
    #[error("{path} does not suit this language model: {detail}; give the base that it was trained on")]
    OtherBase { path: PathBuf, detail: String },
    #[error("that takes {needed} positions, and the language model has {most}; ask for fewer tokens")]
    TooLong { needed: usize, most: usize },
}

impl LlamaError {
    pub(crate) fn unreadable(path: &Path, detail: impl Display) -> Self {
        Self::Unreadable { path: path.into(), detail: detail.to_string() }
    }

    pub(crate) fn not_implemented(path: &Path, what: impl Display, instead: impl Display) -> Self {
        Self::NotImplemented { path: path.into(), what: what.to_string(), instead: instead.to_string() }
    }
}
