//! Reading a checkpoint of the `maia2` Python package.

use std::path::Path;

use burn::tensor::Device;
use playlike_core::stored::{Format, StoredError};
use playlike_nn::torch::TorchFile;
use playlike_nn::{Size, TransformerSizes, Weights};

use super::torch_names::out_of_torch;
use crate::backbone::TowerSizes;
use crate::{Architecture, Network};

const FORMAT: Format = Format { name: "Maia-2 .pt", version: 1 };

pub fn load(path: &Path, device: &Device) -> Result<Network, StoredError> {
    let read = || {
        let weights = read_weights(path)?;
        let architecture = architecture(&weights).ok_or("its tensors are not those of Maia-2")?;
        architecture.check()?;
        let blank = Network::new(&architecture, 0, device).map_err(|error| error.to_string())?;
        weights.load_into(blank)
    };
    read().map_err(|problem: String| FORMAT.unreadable(path, problem))
}

fn read_weights(path: &Path) -> Result<Weights, String> {
    let is_weight = |name: &str| (!name.ends_with("num_batches_tracked")).then(|| name.into());
    Ok(out_of_torch(TorchFile::open(path, Some("model_state_dict"))?.read(is_weight)?))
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
