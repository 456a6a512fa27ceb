//! A safetensors file of f32 tensors with a labelled header, and a checksum of each.

use std::collections::HashMap;
use std::io::{self, Read};
use std::path::Path;

use playlike_core::stored::{Format, StoredError, write_whole};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Array, Weights};

/// The only metadata key. With several, their order, and so the file's bytes, would vary.
const KEY: &str = "playlike";

#[derive(Serialize, Deserialize)]
struct Header<T> {
    checksum: String,
    #[serde(flatten)]
    about: T,
}

pub fn write(path: &Path, format: Format, about: &impl Serialize, weights: &Weights) -> io::Result<()> {
    write_whole(path, &to_bytes(format, about, weights)?)
}

pub fn to_bytes(format: Format, about: &impl Serialize, weights: &Weights) -> io::Result<Vec<u8>> {
    with_metadata(weights, KEY, format.to_sealed_json(&Header { checksum: weights.checksum(), about }))
}

/// One key only, since several would come in no fixed order.
pub fn with_metadata(weights: &Weights, key: &str, value: String) -> io::Result<Vec<u8>> {
    let views = weights.0.iter().map(|(name, Array { shape, values })| {
        let view = TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values));
        (name, view.expect("an array has as many values as its shape says"))
    });
    safetensors::serialize(views, Some(HashMap::from([(key.into(), value)]))).map_err(io::Error::other)
}

/// Whether `path` is a file whose header names `format`. The metadata comes first in it.
pub fn is_of(path: &Path, format: Format) -> bool {
    let mut start = Vec::new();
    let read = fs_err::File::open(path).and_then(|file| file.take(256).read_to_end(&mut start));
    read.is_ok() && start.get(8) == Some(&b'{') && String::from_utf8_lossy(&start).contains(format.name)
}

pub fn read<T: DeserializeOwned>(path: &Path, format: Format) -> Result<(T, Weights), StoredError> {
    // A large file of another kind is refused by its first bytes: the header's length, and its brace.
    let (mut file, mut bytes) = (fs_err::File::open(path)?, Vec::new());
    (&mut file).take(9).read_to_end(&mut bytes)?;
    if !matches!(bytes[..], [_, _, _, _, 0, 0, 0, 0, b'{']) {
        return Err(format.unreadable(path, "it does not begin as safetensors do"));
    }
    file.read_to_end(&mut bytes)?;
    parse(&bytes, path, format)
}

/// `path` names the file in errors.
pub fn parse<T: DeserializeOwned>(bytes: &[u8], path: &Path, format: Format) -> Result<(T, Weights), StoredError> {
    let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(|error| format.unreadable(path, error))?;
    let header = metadata.metadata().as_ref().and_then(|entries| entries.get(KEY));
    let header = header.ok_or_else(|| format.unreadable(path, "another program wrote it"))?;
    let Header { checksum, about } = format.parse(header.as_bytes(), path)?;

    let mut weights = Weights::default();
    for (name, view) in SafeTensors::deserialize(bytes).map_err(|error| format.unreadable(path, error))?.iter() {
        if view.dtype() != Dtype::F32 {
            return Err(format.unreadable(path, format!("tensor `{name}` is not f32")));
        }
        weights.0.insert(name.into(), Array::from_bytes(view.shape(), view.data()));
    }
    if weights.checksum() != checksum {
        return Err(format.unreadable(path, "its values do not match its checksum"));
    }
    Ok((about, weights))
}
