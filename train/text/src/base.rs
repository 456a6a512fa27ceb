//! Finding a pretrained model's files: in a folder, or by its name on Hugging Face.

use std::error::Error;
use std::path::{Path, PathBuf};

use playlike_llama::{CONFIG_FILE, LlamaError, TOKENIZER_FILE, WEIGHTS_FILE, WEIGHTS_INDEX_FILE, shard_names};

use crate::TextError;

/// Where models come from that are given by name.
pub trait Hub {
    /// Where the model's files are kept, once they have been fetched.
    fn folder(&self, model: &str) -> Result<PathBuf, Box<dyn Error + Send + Sync>>;
    /// Brings a file there, unless it is there. Tells whether the model has one.
    fn fetch(&self, model: &str, file: &str) -> Result<bool, Box<dyn Error + Send + Sync>>;
}

/// A model whose `config.json` is at hand.
pub struct Pretrained<'a> {
    pub folder: PathBuf,
    /// What finds it again from any working directory.
    pub name: String,
    /// Unless it was given as a folder.
    hub: Option<&'a dyn Hub>,
}

impl<'a> Pretrained<'a> {
    pub fn find(given: &str, hub: &'a dyn Hub) -> Result<Self, TextError> {
        let found = match Path::new(given) {
            folder if folder.is_dir() => {
                Self { folder: folder.into(), name: fs_err::canonicalize(folder)?.display().to_string(), hub: None }
            }
            _ => Self { folder: hub.folder(given).map_err(TextError::Hub)?, name: given.into(), hub: Some(hub) },
        };
        found.require(CONFIG_FILE)?;
        Ok(found)
    }

    /// Fetches the rest, unless `read_config` refuses the model first.
    pub fn complete<C>(&self, read_config: impl Fn(&Path) -> Result<C, LlamaError>) -> Result<C, TextError> {
        let config = read_config(&self.folder)?;
        self.require(TOKENIZER_FILE)?;
        let index = self.folder.join(WEIGHTS_INDEX_FILE);
        // A sharded model that has been fetched is not asked again for the single file that it lacks.
        if self.folder.join(WEIGHTS_FILE).is_file() || (!index.is_file() && self.has(WEIGHTS_FILE)?) {
            return Ok(config);
        }
        if !self.has(WEIGHTS_INDEX_FILE)? {
            return Err(self.missing(WEIGHTS_FILE));
        }
        shard_names(&index)?.iter().try_for_each(|shard| self.require(shard))?;
        Ok(config)
    }

    fn has(&self, file: &str) -> Result<bool, TextError> {
        self.hub.map_or(Ok(self.folder.join(file).is_file()), |hub| hub.fetch(&self.name, file).map_err(TextError::Hub))
    }

    fn require(&self, file: &str) -> Result<(), TextError> {
        if self.has(file)? { Ok(()) } else { Err(self.missing(file)) }
    }

    fn missing(&self, file: &str) -> TextError {
        TextError::MissingFile { model: self.name.clone(), file: file.into() }
    }
}
