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

#[cfg(test)]
mod tests {
    use std::path::Path;

    use playlike_nn::Embedding;
    use playlike_text_eval::Losses;

    use super::*;

    fn of_version_1<T: DeserializeOwned>(name: &str) -> T {
        let path = Path::new("../../tests/data/formats/v1/authors/pieces").join(name);
        FORMAT.read::<Piece<T>>(&path).unwrap().value
    }

    #[test]
    fn the_pieces_of_version_1_still_open() {
        assert_eq!(of_version_1::<Embedding>("token.json").0[..2], [0.015276881, 0.06057597]);
        let (same_book, other_book): (Losses, Option<Losses>) = of_version_1("losses.json");
        assert_eq!((same_book.tokens, same_book.loss as f32), (32, 4.784626));
        assert_eq!(other_book.unwrap().late_loss as f32, 4.6466527);
    }
}
