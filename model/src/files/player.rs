//! A player file: one embedding, perhaps a memory of moves, and the model that they belong to.

use std::io;
use std::num::NonZeroU8;
use std::path::Path;

use playlike_chess::{Conditions, DEEPEST_ANALYSIS, GameId, Rating, ValueWeights};
use playlike_core::output::write_output;
use playlike_core::stored::{Checksum, Format};
use playlike_nn::{Array, Embedding, Weights, tensor_file};
use serde::{Deserialize, Serialize};

use crate::{Adaptable, KnnMemory, LearnedMemory, Memory, MemoryConfig, ModelError, Pace};

const FORMAT: Format = Format { name: "playlike-player", version: 2 };
const EMBEDDING: &str = "embedding";
const MEMORY: &str = "memory";
const HISTORY: &str = "history";

#[derive(Clone, Debug, PartialEq)]
pub struct FittedPlayer {
    pub about: PlayerFile,
    pub embedding: Embedding,
    pub memory: Option<Memory>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    #[serde(flatten)]
    about: PlayerFile,
    #[serde(skip_serializing_if = "Option::is_none")]
    memory: Option<MemoryConfig>,
}

/// A prototype's part in the start of an embedding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PrototypeShare {
    pub name: String,
    pub weight: f64,
}

/// All but the file's tensors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlayerFile {
    pub name: String,
    /// [`Adaptable::checksum`] of the model that the embedding was fitted on.
    pub model: String,
    /// Where that model was, unless it is a built-in one. Only to tell people which it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model_path: Option<String>,
    pub rating: Rating,
    pub positions: usize,
    pub prototypes: Vec<PrototypeShare>,
    /// The games that it was fitted to, so that scoring on them can be flagged.
    pub games: Vec<GameId>,
    /// The site and the speed of most of them.
    #[serde(default)]
    pub usual: Conditions,
    #[serde(default)]
    pub pace: Option<Pace>,
    /// For the values of the built-in search. They apply only in play.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub search: Option<ValueWeights>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub engine: Option<EngineFit>,
}

/// The weights of an engine's values in every prediction. The engine's path is not kept, so that opening someone
/// else's file never runs a program of their choice.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EngineFit {
    /// Its `id name`.
    pub name: String,
    pub depth: NonZeroU8,
    pub weights: ValueWeights,
}

impl PlayerFile {
    pub fn read(path: &Path) -> Result<Self, ModelError> {
        Ok(tensor_file::read::<Header>(path, FORMAT)?.0.about)
    }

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
}

impl FittedPlayer {
    pub fn save(&self, path: &Path) -> io::Result<()> {
        let mut weights = Weights([(EMBEDDING.into(), Array::vector(self.embedding.0.clone()))].into());
        let mut header = Header { about: self.about.clone(), memory: None };
        weights.0.extend(self.memory.iter().map(|memory| match memory {
            Memory::Knn(memory) => {
                header.memory = Some(memory.config());
                (MEMORY.into(), memory.to_array())
            }
            Memory::Learned(memory) => (HISTORY.into(), memory.to_array()),
        }));
        write_output(path, &tensor_file::to_bytes(FORMAT, &header, &weights)?)
    }

    /// Refuses a player of any model but `model`, where the embedding would mean nothing.
    pub fn load(path: &Path, model: &dyn Adaptable) -> Result<Self, ModelError> {
        let (Header { about, memory: config }, Weights(mut tensors)) = tensor_file::read(path, FORMAT)?;
        let given = model.checksum();
        if about.model != given {
            let needed = about.model_path.map_or(String::new(), |path| format!("{path}, with "));
            return Err(ModelError::OtherModel { path: path.into(), needed, fitted_to: about.model, given });
        }
        let is_sane = |fit: &EngineFit| fit.weights.is_sane() && usize::from(fit.depth.get()) <= DEEPEST_ANALYSIS;
        if !about.search.iter().all(ValueWeights::is_sane) || !about.engine.iter().all(is_sane) {
            return Err(FORMAT.unreadable(path, "its weights of values, or their depth, are out of range").into());
        }
        let embedding =
            tensors.remove(EMBEDDING).filter(|array| array.shape == [model.rating_embedding(about.rating).0.len()]);
        let embedding = embedding.ok_or_else(|| FORMAT.unreadable(path, "it has no embedding of the model's width"))?;
        let memory = match (config, tensors.get(HISTORY)) {
            (Some(config), _) => {
                Some(tensors.get(MEMORY).and_then(|array| KnnMemory::from_array(config, array)).map(Memory::Knn))
            }
            (None, Some(array)) => {
                let network = model.memory_network().ok_or_else(|| ModelError::NoMemoryNetwork(path.into()))?;
                Some(LearnedMemory::from_array(network, array).map(|memory| Memory::Learned(memory.into())))
            }
            (None, None) => None,
        };
        let memory =
            memory.map(|whole| whole.ok_or_else(|| FORMAT.unreadable(path, "its memory of moves is not whole")));
        Ok(Self { about, embedding: Embedding(embedding.values), memory: memory.transpose()? })
    }
}
