use std::io;
use std::path::PathBuf;

use playlike_books::BookError;
use playlike_core::stored::StoredError;
use playlike_engine::EngineError;
use playlike_llama::LlamaError;
use playlike_recipe::FitError;

#[derive(Debug, thiserror::Error)]
pub enum TextError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Stored(#[from] StoredError),
    #[error(transparent)]
    Book(#[from] BookError),
    #[error(transparent)]
    Llama(#[from] LlamaError),
    #[error(transparent)]
    Engine(#[from] EngineError),
    #[error(transparent)]
    Fit(#[from] FitError),
    #[error(transparent)]
    Hub(Box<dyn std::error::Error + Send + Sync>),
    #[error(
        "{model} has no {file}; check the path or name, and that the model has safetensors weights and a tokenizer.json"
    )]
    MissingFile { model: String, file: String },
    #[error("{0} is a run that has not finished its enrichment; go on with `playlike text run`")]
    Unfinished(PathBuf),
    #[error(
        "{found} is not the base that the model was trained on; give that with `--base FOLDER` or `--base NAME@REVISION`"
    )]
    OtherBase { found: String },
    #[error("the model's base was in {0}, which is gone; give its folder or name with `--base`")]
    BaseMoved(PathBuf),
    #[error("{found} has other weights than the encoder that the matcher was trained on; train the matcher again")]
    OtherEncoder { found: String },
    #[error(
        "{path} was fitted to another model, which was then called {model:?}; give that as `--model`, or adapt again"
    )]
    OtherModel { path: PathBuf, model: String },
    #[error("{model} has an adapter of its own; give `--adapter` with a plain language model")]
    TwoAdapters { model: String },
    #[error("{model} is a plain language model, and {option} is for one that `text run` has enriched")]
    NotEnriched { model: String, option: &'static str },
    #[error("the text has {found} tokens, and {needed} are needed; give more text, or ask for fewer")]
    TooShort { found: usize, needed: usize },
    #[error("the model's loss on this text is not a number; its weights are broken, so use another")]
    NoLoss,
}
