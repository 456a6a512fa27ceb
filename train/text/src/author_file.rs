//! One author's token, as `text adapt` stores it.

use std::io;
use std::path::Path;

use playlike_core::output::write_output;
use playlike_core::stored::{Format, StoredError};
use playlike_nn::{Array, Embedding, Weights, tensor_file};
use serde::{Deserialize, Serialize};

const FORMAT: Format = Format { name: "playlike-author", version: 1 };
const TOKEN: &str = "token";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fitted {
    /// The model as it was given, and the checksum of its base and adapter.
    pub model: String,
    pub model_checksum: String,
    /// The setting of that name, on which the meaning of the token depends.
    pub steering: f64,
    /// In the sample.
    pub tokens: usize,
    /// Those that the fit started from.
    pub prototypes: Vec<Match>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Match {
    pub name: String,
    pub weight: f64,
}

pub struct AuthorFile {
    pub fitted: Fitted,
    pub token: Embedding,
}

impl AuthorFile {
    pub fn write(&self, path: &Path) -> io::Result<()> {
        let weights = Weights([(TOKEN.into(), Array::vector(self.token.0.clone()))].into());
        write_output(path, &tensor_file::to_bytes(FORMAT, &self.fitted, &weights)?)
    }

    pub fn read(path: &Path) -> Result<Self, StoredError> {
        let (fitted, mut weights) = tensor_file::read(path, FORMAT)?;
        let token = weights.0.remove(TOKEN).ok_or_else(|| FORMAT.unreadable(path, "it holds no token"))?;
        Ok(Self { fitted, token: Embedding(token.values) })
    }
}
