//! Reading a checkpoint of the `maia2` Python package. The reader runs no code from the pickle.

use std::path::Path;

use burn::store::pytorch_reader::{DType, PytorchReader};
use burn::tensor::Device;
use playlike_encoding::stored::{Format, StoredError};

use crate::architecture::{TowerSizes, within_limit};
use crate::{Architecture, Array, Model, Size, TransformerSizes, Weights};

const FORMAT: Format = Format { name: "Maia-2 .pt", version: 1 };

/// The package's name for each part, then ours. Each is replaced in turn, wherever it occurs.
const RENAMES: &[(&str, &str)] = &[
    ("chess_cnn.conv1.", "tower.stem."),
    ("chess_cnn.bn1.", "tower.stem."),
    ("chess_cnn.conv_last.", "tower.output."),
    ("chess_cnn.bn_last.", "tower.output."),
    ("chess_cnn.layers.", "tower.blocks."),
    (".conv1.", ".first."),
    (".bn1.", ".first."),
    (".conv2.", ".second."),
    (".bn2.", ".second."),
    ("to_patch_embedding.0.", "tokens.project."),
    ("to_patch_embedding.1.", "tokens.norm."),
    ("pos_embedding", "tokens.positions"),
    ("transformer.elo_layers.", "transformer.blocks."),
    (".0.norm.", ".attention.norm."),
    (".0.to_qkv.", ".attention.qkv."),
    (".0.elo_query.", ".attention.skill_query."),
    (".0.to_out.0.", ".attention.output."),
    (".1.net.0.", ".feed_forward.norm."),
    (".1.net.1.", ".feed_forward.hidden."),
    (".1.net.4.", ".feed_forward.output."),
    ("last_ln.", "summary_norm."),
    ("fc_1.", "heads.policy."),
    ("fc_2.", "heads.side_info."),
    ("fc_3_1.", "heads.value_hidden."),
    ("fc_3.", "heads.value."),
    ("elo_embedding.weight", "ratings"),
];

impl Model {
    /// Our name for a tensor of a Maia-2 checkpoint.
    pub fn name_of_maia2_tensor(theirs: &str) -> String {
        // Checkpoints from several GPUs have this prefix.
        let theirs = theirs.strip_prefix("module.").unwrap_or(theirs);
        let name = RENAMES.iter().fold(theirs.to_string(), |name, (from, to)| name.replace(from, to));
        match theirs.contains(".bn") || name.contains("norm.") {
            true => name.replace(".weight", ".gamma").replace(".bias", ".beta"),
            false => name,
        }
    }
}

pub fn load(path: &Path, device: &Device) -> Result<Model, StoredError> {
    let read = || {
        let weights = read_weights(path)?;
        let architecture = architecture(&weights).ok_or("its tensors are not those of Maia-2")?;
        architecture.check()?;
        let blank = Model::random(&architecture, 0, device).map_err(|error| error.to_string())?;
        Ok(Model { network: weights.load_into(blank.network)?, ..blank })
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
        let array = Array::from_bytes(tensor.shape(), &tensor.read().map_err(|error| error.to_string())?);
        let name = Model::name_of_maia2_tensor(theirs);
        let array = match array.shape[..] {
            // PyTorch keeps a linear layer as [out, in], and Burn as [in, out].
            [outputs, inputs] if name.ends_with(".weight") => Array {
                shape: vec![inputs, outputs],
                values: (0..inputs)
                    .flat_map(|input| array.values.iter().skip(input).step_by(inputs))
                    .copied()
                    .collect(),
            },
            _ => array,
        };
        weights.0.insert(name, array);
    }
    match weights.first_not_finite() {
        Some(name) => Err(format!("tensor `{name}` is not finite")),
        None => Ok(weights),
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
