//! Between text and a model's token numbers.

use std::path::{Path, PathBuf};

use tokenizers::{DecodeOptions, EncodeOptions};

use crate::LlamaError;

pub const TOKENIZER_FILE: &str = "tokenizer.json";

pub struct Tokenizer {
    inner: tokenizers::Tokenizer,
    path: PathBuf,
    vocabulary: usize,
}

impl Tokenizer {
    /// For a model that has embeddings of so many tokens.
    pub fn read(folder: &Path, vocabulary: usize) -> Result<Self, LlamaError> {
        let path = folder.join(TOKENIZER_FILE);
        let inner =
            tokenizers::from_bytes(fs_err::read(&path)?).map_err(|error| LlamaError::unreadable(&path, error))?;
        Ok(Self { inner, path, vocabulary })
    }

    /// The text alone. Where it spells a special token, such as `<|endoftext|>`, that stays text.
    pub fn encode(&self, text: &str) -> Result<Vec<u32>, LlamaError> {
        self.encode_with(text, EncodeOptions::no_specials())
    }

    /// With the special tokens that the model expects around it.
    pub(crate) fn encode_framed(&self, text: &str) -> Result<Vec<u32>, LlamaError> {
        self.encode_with(text, EncodeOptions::default())
    }

    fn encode_with(&self, text: &str, options: EncodeOptions) -> Result<Vec<u32>, LlamaError> {
        let options = options.with_encode_special_tokens(true).without_truncation().without_padding();
        let encodings = self.inner.encode(text, &options).wait().map_err(|error| self.damaged(error))?;
        let ids = Vec::from_iter(encodings.iter().flat_map(|encoding| encoding.ids()).copied());
        match ids.iter().find(|&&id| id as usize >= self.vocabulary) {
            Some(id) => Err(self.damaged(format!("it gives token {id}, and the model has {}", self.vocabulary))),
            None => Ok(ids),
        }
    }

    pub fn decode(&self, ids: &[u32]) -> Result<String, LlamaError> {
        self.inner.decode(ids, &DecodeOptions::default()).map_err(|error| self.damaged(error))
    }

    fn damaged(&self, detail: impl std::fmt::Display) -> LlamaError {
        LlamaError::unreadable(&self.path, detail)
    }
}
