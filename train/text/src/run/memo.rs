//! A sweep's finished pieces, each in a file that is named by all that it depends on. So a sweep resumes, ranks
//! share their work, and a changed setting repeats only what it bears on.

use std::path::PathBuf;

use playlike_core::stored::{Checksum, Format, StoredError};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::TextError;

const FORMAT: Format = Format { name: "playlike-text-piece", version: 1 };

#[derive(Serialize, Deserialize)]
struct Piece<T> {
    value: T,
}

pub struct Memo {
    pub folder: PathBuf,
    /// What every piece depends on.
    pub common: Value,
}

impl Memo {
    pub fn get<T: Serialize + DeserializeOwned>(
        &self,
        key: Value,
        work: impl FnOnce() -> Result<T, TextError>,
    ) -> Result<T, TextError> {
        let path =
            self.folder.join(&Checksum::of_text(&json!([self.common, key]).to_string())[..32]).with_extension("json");
        match path.exists().then(|| FORMAT.read(&path)) {
            Some(Err(error @ StoredError::Unreadable { .. })) => tracing::warn!("{error}. It is worked out again"),
            Some(found) => return Ok(found.map(|Piece { value }| value)?),
            None => {}
        }
        let piece = Piece { value: work()? };
        FORMAT.write_sealed(&path, &piece)?;
        Ok(piece.value)
    }
}
