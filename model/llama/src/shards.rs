//! A model's safetensors files, read one tensor at a time, so that loading needs little more memory than the model.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use burn::tensor::{bf16, f16};
use playlike_nn::Weights;
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::LlamaError;
use crate::document::Document;

pub const WEIGHTS_FILE: &str = "model.safetensors";
pub const WEIGHTS_INDEX_FILE: &str = "model.safetensors.index.json";
/// The limit of the format's own library.
const MAX_HEADER_BYTES: u64 = 100_000_000;

/// A tensor as its file has it.
pub struct Stored {
    dtype: Dtype,
    bytes: Vec<u8>,
}

impl Stored {
    pub fn new(dtype: Dtype, bytes: Vec<u8>, name: &str, path: &Path) -> Result<Self, LlamaError> {
        match dtype {
            Dtype::F32 | Dtype::F16 | Dtype::BF16 => Ok(Self { dtype, bytes }),
            other => Err(LlamaError::not_implemented(path, format!("{other} (tensor `{name}`)"), "F32, F16 and BF16")),
        }
    }

    pub fn widened(&self) -> Vec<f32> {
        self.part(0..self.bytes.len() * 8 / self.dtype.bitsize())
    }

    /// The values at these places.
    pub fn part(&self, places: Range<usize>) -> Vec<f32> {
        let halves = || self.bytes.as_chunks().0[places.clone()].iter().copied();
        match self.dtype {
            Dtype::BF16 => halves().map(|half| bf16::from_le_bytes(half).to_f32()).collect(),
            Dtype::F16 => halves().map(|half| f16::from_le_bytes(half).to_f32()).collect(),
            _ => self.bytes.as_chunks().0[places].iter().copied().map(f32::from_le_bytes).collect(),
        }
    }

    /// `[ids, width]`, of an embedding table.
    pub fn rows(&self, ids: impl IntoIterator<Item = u32>, width: usize) -> Vec<f32> {
        ids.into_iter().flat_map(|id| self.part(id as usize * width..(id as usize + 1) * width)).collect()
    }
}

struct Entry {
    path: PathBuf,
    /// Where the file's values begin.
    start: u64,
    info: TensorInfo,
}

/// The tensors that have not been taken yet.
pub struct Shards {
    folder: PathBuf,
    entries: BTreeMap<String, Entry>,
    fingerprint: u64,
}

/// The files that an index lists. They lie beside it, wherever it may say.
pub fn shard_names(index: &Path) -> Result<BTreeSet<String>, LlamaError> {
    let index = Document::read(index)?;
    let names = BTreeSet::from_iter(index.required::<BTreeMap<String, String>>("weight_map")?.into_values());
    for name in &names {
        let is_plain = matches!(Vec::from_iter(Path::new(name).components())[..], [Component::Normal(_)]);
        index.ensure(is_plain && name.ends_with(".safetensors"), format!("{name:?} is not the name of a shard"))?;
    }
    Ok(names)
}

impl Shards {
    pub fn open(folder: &Path) -> Result<Self, LlamaError> {
        let names = match [WEIGHTS_FILE, WEIGHTS_INDEX_FILE].map(|name| folder.join(name).is_file()) {
            [true, _] => BTreeSet::from([WEIGHTS_FILE.into()]),
            [_, true] => shard_names(&folder.join(WEIGHTS_INDEX_FILE))?,
            _ => {
                let what = format!("a model without {WEIGHTS_FILE} or {WEIGHTS_INDEX_FILE}");
                return Err(LlamaError::not_implemented(folder, what, "weights only as safetensors"));
            }
        };
        let mut entries = BTreeMap::new();
        for path in names.iter().map(|name| folder.join(name)) {
            let (start, header) = header_of(&path)?;
            let entry = |info: &TensorInfo| Entry { path: path.clone(), start, info: info.clone() };
            entries.extend(header.tensors().into_iter().map(|(name, info)| (name, entry(info))));
        }
        Ok(Self { folder: folder.into(), entries, fingerprint: 0 })
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    pub(crate) fn take(&mut self, name: &str, shape: &[usize]) -> Result<Stored, LlamaError> {
        let missing = || LlamaError::unreadable(&self.folder, format!("it has no tensor `{name}`"));
        let Entry { path, start, info } = self.entries.remove(name).ok_or_else(missing)?;
        if info.shape != shape {
            let detail = format!("tensor `{name}` is {:?}, and by config.json {shape:?}", info.shape);
            return Err(LlamaError::unreadable(&path, detail));
        }
        let (mut file, (first, end)) = (fs_err::File::open(&path)?, info.data_offsets);
        let mut bytes = vec![0; end - first];
        file.seek(SeekFrom::Start(start + first as u64))?;
        file.read_exact(&mut bytes)?;
        self.fingerprint = xxh3_64_with_seed(&bytes, self.fingerprint);
        Stored::new(info.dtype, bytes, name, &path)
    }

    pub(crate) fn widened(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f32>, LlamaError> {
        Ok(self.take(name, shape)?.widened())
    }

    /// Refuses any tensor that is left and not `is_idle`. Gives a hash of those taken, however they were sharded.
    pub(crate) fn finish(self, is_idle: impl Fn(&str) -> bool) -> Result<String, LlamaError> {
        match self.entries.iter().find(|(name, _)| !is_idle(name)) {
            Some((name, Entry { path, .. })) => Err(LlamaError::not_implemented(
                path,
                format!("tensor `{name}`"),
                "only those that config.json implies",
            )),
            None => Ok(format!("{:016x}", self.fingerprint)),
        }
    }
}

/// Where the values begin, and what they are. They have been checked to fill the file exactly.
fn header_of(path: &Path) -> Result<(u64, Metadata), LlamaError> {
    let mut file = fs_err::File::open(path)?;
    let (size, mut length) = (file.metadata()?.len(), [0; 8]);
    file.read_exact(&mut length).map_err(|_| LlamaError::unreadable(path, "it is empty"))?;
    let length = u64::from_le_bytes(length);
    if length > MAX_HEADER_BYTES.min(size) {
        return Err(LlamaError::unreadable(path, "it does not begin as safetensors do, as a Git LFS pointer does not"));
    }
    let header: Metadata = serde_json::from_reader(io::BufReader::new(file.take(length)))
        .map_err(|error| LlamaError::unreadable(path, error))?;
    match (8 + length).saturating_add(header.data_len() as u64) {
        whole if whole == size => Ok((8 + length, header)),
        whole => Err(LlamaError::unreadable(path, format!("it has {size} bytes, and by its header {whole}"))),
    }
}

/// As PyTorch's libraries write them.
pub fn to_safetensors(weights: &Weights) -> io::Result<Vec<u8>> {
    playlike_nn::tensor_file::with_metadata(weights, "format", "pt".into())
}
