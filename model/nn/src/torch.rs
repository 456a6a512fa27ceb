//! Reading the tensors of a file that `torch.save` wrote. The reader runs no code from the pickle.

use std::path::Path;

use burn::store::pytorch_reader::{DType, PytorchReader};

use crate::sizes::within_limit;
use crate::{Array, Weights};

/// A file whose tensors' names and shapes are known, and whose values are yet to be read.
pub struct TorchFile(PytorchReader);

impl TorchFile {
    /// The tensors of the dictionary under `key`, or with `None` all of them.
    pub fn open(path: &Path, key: Option<&str>) -> Result<Self, String> {
        let reader = key.map_or_else(|| PytorchReader::new(path), |key| PytorchReader::with_top_level_key(path, key));
        reader.map(Self).map_err(|error| error.to_string())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.tensors().keys().map(String::as_str)
    }

    /// Those to which `rename` gives a name. They must be finite, and float32.
    pub fn read(&self, rename: impl Fn(&str) -> Option<String>) -> Result<Weights, String> {
        let wanted = Vec::from_iter(self.0.tensors().iter().filter_map(|(name, tensor)| Some((rename(name)?, tensor))));
        // A shape costs the file nothing, so they are added up before any tensor is read.
        let elements =
            |shape: &[usize]| shape.iter().fold(1_u128, |product, &size| product.saturating_mul(size as u128));
        within_limit(wanted.iter().map(|(_, tensor)| elements(tensor.shape())).fold(0, u128::saturating_add))?;
        let mut weights = Weights::default();
        for (name, tensor) in wanted {
            if tensor.dtype() != DType::F32 {
                return Err(format!("tensor `{name}` is not float32"));
            }
            let bytes = tensor.read().map_err(|error| error.to_string())?;
            weights.0.insert(name, Array::from_bytes(tensor.shape(), &bytes));
        }
        weights.first_not_finite().map_or(Ok(()), |name| Err(format!("tensor `{name}` is not finite")))?;
        Ok(weights)
    }
}
