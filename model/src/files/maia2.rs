//! Reading a checkpoint of the `maia2` Python package. The reader runs no code from the pickle.

use std::path::Path;

use burn::store::pytorch_reader::{DType, PytorchReader};
use burn::tensor::Device;
use playlike_core::stored::{Format, StoredError};

use crate::architecture::{TowerSizes, within_limit};
use crate::{Architecture, Array, ChessModel, Size, TransformerSizes, Weights};

const FORMAT: Format = Format { name: "Maia-2 .pt", version: 1 };

pub fn load(path: &Path, device: &Device) -> Result<ChessModel, StoredError> {
    let read = || {
        let weights = read_weights(path)?;
        let architecture = architecture(&weights).ok_or("its tensors are not those of Maia-2")?;
        architecture.check()?;
        let blank = ChessModel::random(&architecture, 0, device).map_err(|error| error.to_string())?;
        Ok(ChessModel { network: weights.load_into(blank.network)?, ..blank })
    };
    read().map_err(|problem: String| FORMAT.unreadable(path, problem))
}

fn read_weights(path: &Path) -> Result<Weights, String> {
    let reader = PytorchReader::with_top_level_key(path, "model_state_dict").map_err(|error| error.to_string())?;
    // A shape costs the file nothing, so they are added up before any tensor is read.
    let elements = |shape: &[usize]| shape.iter().fold(1_u128, |product, &size| product.saturating_mul(size as u128));
    within_limit(reader.tensors().values().map(|tensor| elements(tensor.shape())).fold(0, u128::saturating_add))?;
    let mut weights = Weights::default();
    for (theirs, tensor) in reader.tensors().iter().filter(|(name, _)| !name.ends_with("num_batches_tracked")) {
        if tensor.dtype() != DType::F32 {
            return Err(format!("tensor `{theirs}` is not float32"));
        }
        let bytes = tensor.read().map_err(|error| error.to_string())?;
        weights.0.insert(theirs.clone(), Array::from_bytes(tensor.shape(), &bytes));
    }
    match weights.first_not_finite() {
        Some(name) => Err(format!("tensor `{name}` is not finite")),
        None => Ok(weights.out_of_torch()),
    }
}

/// The package fixes the attention's heads; every other size shows in the tensors.
fn architecture(weights: &Weights) -> Option<Architecture> {
    let dimension = |name: &str, axis: usize| Size::new(*weights.0.get(name)?.shape.get(axis)?);
    let count = |ending: &str| Size::new(weights.0.keys().filter(|name| name.ends_with(ending)).count());
    Some(Architecture {
        embedding: dimension("ratings", 1)?,
        tower: TowerSizes {
            channels: dimension("tower.stem.weight", 0)?,
            blocks: count(".first.weight")?,
            output_channels: dimension("tower.output.weight", 0)?,
            ..TowerSizes::default()
        },
        transformer: TransformerSizes {
            width: dimension("tokens.positions", 2)?,
            blocks: count(".qkv.weight")?,
            ..TransformerSizes::default()
        },
        ..Architecture::default()
    })
}
