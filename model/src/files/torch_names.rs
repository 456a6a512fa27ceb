//! Tensors as PyTorch has them: under the `maia2` package's names, with linear layers as `[out, in]`.

use playlike_nn::{Array, Weights};

/// What the names of the episodes' heads begin with, in a model and in an export.
pub(super) const HEADS_PREFIX: &str = "episodes";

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

/// The inverse of [`name_of_maia2_tensor`]. Parts that the package lacks keep our names.
fn name_in_torch(ours: &str) -> String {
    // Their `first` and `second` are no convolutions.
    if ours.starts_with(HEADS_PREFIX) {
        return ours.into();
    }
    // We keep a convolution and its batch norm under one name.
    let other_half = if ours.ends_with(".weight") { ".bn" } else { ".conv" };
    let renames = RENAMES.iter().rev().filter(|(theirs, _)| !theirs.contains(other_half));
    let name = renames.fold(ours.to_string(), |name, (theirs, ours)| name.replace(ours, theirs));
    name.replace(".gamma", ".weight").replace(".beta", ".bias")
}

/// Turns a linear layer's weight over, and leaves any other tensor as it is.
fn in_other_layout(our_name: &str, array: Array) -> Array {
    if our_name.ends_with(".weight") { array.transposed() } else { array }
}

pub(super) fn into_torch(Weights(ours): Weights) -> Weights {
    Weights(ours.into_iter().map(|(name, array)| (name_in_torch(&name), in_other_layout(&name, array))).collect())
}

pub(super) fn out_of_torch(Weights(theirs): Weights) -> Weights {
    let ours = theirs.into_iter().map(|(name, array)| (name_of_maia2_tensor(&name), array));
    Weights(ours.map(|(name, array)| (name.clone(), in_other_layout(&name, array))).collect())
}
