//! A model: a network with all that is needed to use it.

use std::io;
use std::path::{Path, PathBuf};

use burn::module::{Module, Param};
use burn::tensor::{Device, Tensor};
use playlike_chess::{Conditions, Rating};
use playlike_core::output::write_output;
use playlike_core::stored::{Checksum, Format};
use playlike_nn::tensors::{floats, to_host};
use playlike_nn::{Embedding, Matcher, MatcherArchitecture, Weights, tensor_file};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::maia2;
use super::torch_names::{HEADS_PREFIX, into_torch, out_of_torch};
use crate::{Architecture, EpisodeHeads, ModelError, Network, Prototype};

const FORMAT: Format = Format { name: "playlike-model", version: 2 };
const EXPORT: Format = Format { name: "playlike-export", version: 1 };
const CONFIG: &str = "config.json";
const WEIGHTS: &str = "model.safetensors";
const MATCHER_PREFIX: &str = "matcher";
/// Keys of the provenance.
const USUAL: &str = "usual_conditions";
const LICENSE: &str = "license";
/// The model folders of a run, the most complete first.
const STAGES: [&str; 4] = ["episodes", "matcher", "enrich", "population"];

#[derive(Clone, Debug)]
pub struct ChessModel {
    pub network: Network,
    /// One for each row of the network's individual embeddings, and each class of the matcher.
    pub prototypes: Vec<Prototype>,
    pub matcher: Option<Matcher>,
    pub heads: Option<EpisodeHeads>,
    /// How the model was made, as its maker recorded it.
    pub provenance: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
struct Config {
    architecture: Architecture,
    prototypes: Vec<Prototype>,
    matcher: Option<MatcherArchitecture>,
    /// A frozen backbone's checksum is here, under the backbone's name.
    #[serde(flatten)]
    other: Map<String, Value>,
    provenance: Map<String, Value>,
}

impl Config {
    fn read(folder: &Path) -> Result<Self, ModelError> {
        let path = folder.join(CONFIG);
        Ok(FORMAT.parse_editable(&fs_err::read(&path)?, &path)?)
    }
}

impl ChessModel {
    pub fn random(architecture: &Architecture, seed: u64, device: &Device) -> Result<Self, ModelError> {
        Network::new(architecture, seed, device).map(Self::of)
    }

    fn of(network: Network) -> Self {
        Self { network, prototypes: Vec::new(), matcher: None, heads: None, provenance: Map::new() }
    }

    pub fn architecture(&self) -> &Architecture {
        self.network.architecture()
    }

    /// Whether `folder` itself is a finished model.
    pub fn is_at(folder: &Path) -> bool {
        folder.join(CONFIG).is_file() && folder.join(WEIGHTS).is_file()
    }

    pub fn has_files_in(folder: &Path) -> bool {
        [CONFIG, WEIGHTS].iter().any(|file| folder.join(file).exists())
    }

    /// Whether `file` is named as one of a model's.
    pub fn owns(file: &Path) -> bool {
        file.ends_with(WEIGHTS) || file.ends_with(CONFIG)
    }

    /// Opens a model folder, the most complete model of a run folder, a safetensors export or a Maia-2 `.pt`.
    pub fn load(path: &Path, device: &Device) -> Result<Self, ModelError> {
        if tensor_file::is_of(path, EXPORT) {
            let (config, weights) = tensor_file::read(path, EXPORT)?;
            return Self::assemble(config, out_of_torch(weights), path, device);
        }
        let holder = path.parent().filter(|_| Self::owns(path));
        let folders = [holder.unwrap_or(path).into()].into_iter().chain(STAGES.map(|stage| path.join(stage)));
        match folders.into_iter().find(|folder: &PathBuf| Self::is_at(folder)) {
            Some(folder) => Self::load_folder(&folder, device),
            None if path.is_file() => Ok(Self::of(maia2::load(path, device)?)),
            None => Err(ModelError::Missing(path.into())),
        }
    }

    /// Of a model folder, without its weights being read.
    pub fn provenance_at(folder: &Path) -> Result<Map<String, Value>, ModelError> {
        Ok(Config::read(folder)?.provenance)
    }

    fn load_folder(folder: &Path, device: &Device) -> Result<Self, ModelError> {
        let config = Config::read(folder)?;
        let (_, weights) = tensor_file::read::<Value>(&folder.join(WEIGHTS), FORMAT)?;
        Self::assemble(config, weights, folder, device)
    }

    /// From the contents of a model folder's two files. `name` stands for the folder in errors.
    pub fn from_bytes(name: &Path, config: &[u8], weights: &[u8], device: &Device) -> Result<Self, ModelError> {
        let (_, weights) = tensor_file::parse::<Value>(weights, &name.join(WEIGHTS), FORMAT)?;
        Self::assemble(FORMAT.parse(config, &name.join(CONFIG))?, weights, name, device)
    }

    fn assemble(config: Config, mut weights: Weights, folder: &Path, device: &Device) -> Result<Self, ModelError> {
        let Config { architecture, prototypes, matcher, other, provenance } = config;
        let source = if folder.is_file() { folder.into() } else { folder.join(CONFIG) };
        let mismatch = |problem| FORMAT.unreadable(&source, problem);
        architecture.check().and(matcher.as_ref().map_or(Ok(()), MatcherArchitecture::check)).map_err(mismatch)?;
        if matcher.is_some() && prototypes.is_empty() {
            return Err(mismatch("it has a matcher and no prototypes".into()).into());
        }

        let matcher = matcher.map(|sizes| {
            let blank = Matcher::new(&sizes, architecture.matcher_input_width(), prototypes.len(), 0, device);
            weights.take_nested(MATCHER_PREFIX).load_into(blank)
        });
        let heads = Some(weights.take_nested(HEADS_PREFIX)).filter(|stored| !stored.0.is_empty()).map(|stored| {
            let has_think_time = stored.0.keys().any(|name| name.starts_with("think_time."));
            stored.load_into(EpisodeHeads::new(has_think_time, 0))
        });
        let table =
            (!prototypes.is_empty()).then(|| Tensor::zeros([prototypes.len(), architecture.embedding.get()], device));
        let blank = Network::new(&architecture, 0, device)?.with_individuals(table);
        let name = architecture.tower.kind.0.name;
        if blank.backbone().checksum().as_deref() != other.get(name).and_then(Value::as_str) {
            return Err(ModelError::OtherBackbone { path: folder.into(), name });
        }
        let network = weights.load_into(blank);
        Ok(Self {
            network: network.map_err(mismatch)?,
            matcher: matcher.transpose().map_err(mismatch)?,
            heads: heads.transpose().map_err(mismatch)?,
            prototypes,
            provenance,
        })
    }

    /// The config is written last, so a new folder counts as a model only once it is whole.
    pub fn save(&self, folder: &Path) -> io::Result<()> {
        let (config, weights) = self.parts();
        tensor_file::write(&folder.join(WEIGHTS), FORMAT, &Map::new(), &weights)?;
        FORMAT.write_sealed(&folder.join(CONFIG), &config)
    }

    /// One safetensors file, with PyTorch's names and layouts, and the config in its metadata.
    pub fn save_for_torch(&self, path: &Path) -> io::Result<()> {
        let (config, weights) = self.parts();
        write_output(path, &tensor_file::to_bytes(EXPORT, &config, &into_torch(weights))?)
    }

    fn parts(&self) -> (Config, Weights) {
        let mut weights = Weights::of(&self.network);
        weights.nest(MATCHER_PREFIX, self.matcher.as_ref().map(Weights::of).unwrap_or_default());
        weights.nest(HEADS_PREFIX, self.heads.as_ref().map(Weights::of).unwrap_or_default());
        let name = self.architecture().tower.kind.0.name;
        let config = Config {
            architecture: self.architecture().clone(),
            prototypes: self.prototypes.clone(),
            matcher: self.matcher.as_ref().map(|matcher| matcher.architecture().clone()),
            other: self
                .network
                .backbone()
                .checksum()
                .into_iter()
                .map(|checksum| (name.into(), checksum.into()))
                .collect(),
            provenance: self.provenance.clone(),
        };
        (config, weights)
    }

    /// Identifies the network, with any frozen backbone under it. The matcher and the episodes' heads are left out,
    /// since nothing in a player file depends on their weights.
    pub fn checksum(&self) -> String {
        let own = Weights::of(&self.network).checksum();
        let Some(backbone) = self.network.backbone().fingerprint() else { return own };
        Checksum::of_text(&format!("{own} {backbone}"))
    }

    /// An SPDX expression, which includes that of a frozen backbone. `NOASSERTION` if nobody has stated one.
    pub fn license(&self) -> String {
        match (self.stated_license().as_deref(), self.architecture().tower.kind.0.license) {
            (Some(own), Some(backbone)) if !own.split([' ', '(']).any(|part| part.starts_with(backbone)) => {
                format!("({own}) AND {backbone}")
            }
            (own, backbone) => own.or(backbone).unwrap_or("NOASSERTION").into(),
        }
    }

    pub fn stated_license(&self) -> Option<String> {
        self.provenance.get(LICENSE).and_then(Value::as_str).map(String::from)
    }

    pub fn set_license(&mut self, license: Option<String>) {
        match license {
            Some(license) => self.provenance.insert(LICENSE.into(), license.into()),
            None => self.provenance.shift_remove(LICENSE),
        };
    }

    /// How many numbers training can change; batch norm's running statistics are not among them.
    pub fn parameters(module: &impl Module) -> usize {
        let mut count = 0;
        playlike_nn::visit_parameters(module, |name, parameter| {
            count += if name.contains(".running_") { 0 } else { parameter.shape.num_elements() };
        });
        count
    }

    /// One for each rating bin.
    pub fn rating_embeddings(&self) -> Vec<Embedding> {
        rows(self.network.ratings.val())
    }

    pub fn rating_embedding(&self, rating: Rating) -> Embedding {
        self.rating_embeddings().swap_remove(self.architecture().rating_bins.index_of(rating))
    }

    /// One for each prototype.
    pub fn prototype_embeddings(&self) -> Vec<Embedding> {
        self.network.individuals.as_ref().map(|table| rows(table.val())).unwrap_or_default()
    }

    /// For situations that do not say. Only a model that plays as one person has any.
    pub(crate) fn usual_conditions(&self) -> Conditions {
        self.provenance.get(USUAL).and_then(|usual| Conditions::deserialize(usual).ok()).unwrap_or_default()
    }

    /// A model that plays as one person whatever the ratings' bins, and knows nobody else.
    pub fn at_every_rating(self, Embedding(player): &Embedding, usual: Conditions) -> Self {
        let mut model = self.with_prototypes(Vec::new());
        model.provenance.insert(USUAL.into(), json!(usual));
        let bins = model.architecture().rating_bins.count();
        let table = floats(player.repeat(bins), [bins, player.len()], &model.network.device());
        model.network.ratings = Param::from_tensor(table);
        model
    }

    /// The same shared weights with other individuals. The matcher knew the old ones, and goes.
    pub fn with_prototypes(self, prototypes: Vec<(Prototype, Embedding)>) -> Self {
        let (prototypes, embeddings): (Vec<_>, Vec<_>) = prototypes.into_iter().unzip();
        let shape = [prototypes.len(), self.architecture().embedding.get()];
        let values: Vec<f32> = embeddings.into_iter().flat_map(|Embedding(row)| row).collect();
        let table = (!values.is_empty()).then(|| floats(values, shape, &self.network.device()));
        Self { network: self.network.with_individuals(table), prototypes, matcher: None, ..self }
    }
}

fn rows(table: Tensor<2>) -> Vec<Embedding> {
    let [_, width] = table.dims();
    to_host(table).chunks(width).map(|row| Embedding(row.into())).collect()
}
