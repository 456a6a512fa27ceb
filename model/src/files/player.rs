//! A player file: one embedding, and the model that it belongs to.

use std::io;
use std::path::Path;

use playlike_encoding::stored::{Checksum, Format};
use playlike_encoding::{GameId, Rating};
use serde::{Deserialize, Serialize};

use super::tensor_file;
use crate::{Array, Embedding, Model, ModelError, Weights};

const FORMAT: Format = Format { name: "playlike-player", version: 1 };
const TENSOR: &str = "embedding";

/// A prototype's part in the start of an embedding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PrototypeShare {
    pub name: String,
    pub weight: f64,
}

/// All but the embedding, which is the file's one tensor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlayerFile {
    pub name: String,
    /// [`Model::checksum`] of the model that the embedding was fitted on.
    pub model: String,
    pub rating: Rating,
    pub positions: usize,
    pub prototypes: Vec<PrototypeShare>,
    /// The games that it was fitted to, so that scoring on them can be flagged.
    pub games: Vec<GameId>,
}

impl PlayerFile {
    /// A file name of this player's own, which no name can turn into a path or an option.
    pub fn file_name(player: &str) -> String {
        let is_plain = |character: char| character.is_alphanumeric() || "-_".contains(character);
        let mut stem: String = player.chars().take(40).map(|each| if is_plain(each) { each } else { '_' }).collect();
        // Windows takes these for devices, whatever the ending.
        let devices = ["con", "prn", "aux", "nul", "com", "lpt"];
        let is_device = stem.len() <= 4 && devices.contains(&&*stem.trim_end_matches(char::is_numeric).to_lowercase());
        if stem != player || stem.is_empty() || stem.starts_with('-') || is_device {
            stem = format!("{}_{:.8}", stem.trim_start_matches('-'), Checksum::of_text(player));
        }
        stem + ".safetensors"
    }

    pub fn save(&self, embedding: &Embedding, path: &Path) -> io::Result<()> {
        let weights = Weights([(TENSOR.into(), Array::vector(embedding.0.clone()))].into());
        tensor_file::write(path, FORMAT, self, &weights)
    }

    /// Refuses a player of any model but `model`, where the embedding would mean nothing.
    pub fn load(path: &Path, model: &Model) -> Result<(Self, Embedding), ModelError> {
        let (player, mut weights): (Self, _) = tensor_file::read(path, FORMAT)?;
        let given = model.checksum();
        if player.model != given {
            return Err(ModelError::OtherModel { path: path.into(), fitted_to: player.model, given });
        }
        let embedding = weights.0.remove(TENSOR).filter(|array| array.shape == [model.architecture.embedding.get()]);
        let embedding = embedding.ok_or_else(|| FORMAT.unreadable(path, "it has no embedding of the model's width"))?;
        Ok((player, Embedding(embedding.values)))
    }
}
