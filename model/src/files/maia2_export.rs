//! Writing a checkpoint that the `maia2` package loads: a zip of one pickle and each tensor's values.

use std::io::{self, Cursor, Write};

use playlike_chess::Planes;
use playlike_nn::Weights;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipWriter};

use super::torch_names::into_torch;
use crate::{Architecture, ChessModel, ModelError};

impl ChessModel {
    /// The `.pt` file, and the YAML of its sizes. The package has no place for prototypes or a matcher.
    pub fn to_maia2(&self) -> Result<(Vec<u8>, String), ModelError> {
        let architecture = self.architecture();
        if let Some(reason) = misfit(architecture) {
            return Err(ModelError::Unfit { format: "maia2", reason, instead: "`onnx` or `safetensors`" });
        }
        let Architecture { tower, transformer, embedding, .. } = architecture;
        let sizes = [
            ("input_channels", Planes::COUNT),
            ("dim_cnn", tower.channels.get()),
            ("num_blocks_cnn", tower.blocks.get()),
            ("vit_length", tower.output_channels.get()),
            ("dim_vit", transformer.width.get()),
            ("num_blocks_vit", transformer.blocks.get()),
            ("elo_dim", embedding.get()),
        ];
        let weights = into_torch(Weights::of(&self.network.clone().with_individuals(None)));
        Ok((checkpoint(&weights, &self.license())?, sizes.map(|(key, size)| format!("{key}: {size}\n")).concat()))
    }
}

fn misfit(ours: &Architecture) -> Option<&'static str> {
    let (theirs, transformer) = (Architecture::default(), &ours.transformer);
    let heads = |each: &Architecture| (each.transformer.heads, each.transformer.head_width);
    let misfits = [
        (ours.backbone().predicts, "it is built on a pretrained backbone"),
        (!ours.reads_only_the_board(), "its tokens are squares, and the package's are channels"),
        (heads(ours) != heads(&theirs), "the package's attention always has 16 heads of width 64"),
        (transformer.hidden_width() != transformer.width, "the package's feed-forward layers are as wide as a token"),
        (!ours.rating_bins.is_default(), "the package has its own 11 rating bins"),
        (ours.value_hidden != theirs.value_hidden, "the package's `value_hidden` is always 128"),
    ];
    misfits.into_iter().find(|&(holds, _)| holds).map(|(_, reason)| reason)
}

fn checkpoint(weights: &Weights, license: &str) -> io::Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Stored)
        .last_modified_time(DateTime::DEFAULT);
    let mut add = |name: &str, bytes: &[u8]| {
        zip.start_file(format!("model/{name}"), options)?;
        zip.write_all(bytes)
    };
    let mut pickle = [b"\x80\x02}", &*text("model_state_dict"), b"}("].concat();
    for (name, array) in &weights.0 {
        add(&format!("data/{name}"), bytemuck::cast_slice(&array.values))?;
        pickle.extend(entry(name, "FloatStorage", &array.shape));
        if let Some(norm) = name.strip_suffix("running_var") {
            let counter = format!("{norm}num_batches_tracked");
            add(&format!("data/{counter}"), &0_i64.to_le_bytes())?;
            pickle.extend(entry(&counter, "LongStorage", &[]));
        }
    }
    add("data.pkl", &[&*pickle, b"us", &text("license"), &text(license), b"s."].concat())?;
    add("version", b"3\n")?;
    Ok(zip.finish()?.into_inner())
}

/// In pickle's protocol 2: `name`, then `_rebuild_tensor_v2(storage, 0, shape, strides, False, OrderedDict())`.
fn entry(name: &str, storage: &str, shape: &[usize]) -> Vec<u8> {
    let number = |number: usize| [&b"J"[..], &(number as u32).to_le_bytes()].concat();
    let tuple = |parts: &[Vec<u8>]| [b"(", &*parts.concat(), b"t"].concat();
    let numbers = |numbers: &[usize]| tuple(&Vec::from_iter(numbers.iter().copied().map(number)));
    let strides = Vec::from_iter((1..=shape.len()).map(|axis| shape[axis..].iter().product()));
    let class = format!("ctorch\n{storage}\n").into_bytes();
    let storage = tuple(&[text("storage"), class, text(name), text("cpu"), number(shape.iter().product())]);
    let no_gradient_or_hooks = b"\x89ccollections\nOrderedDict\n)R".into();
    let arguments = [storage, b"Q".into(), number(0), numbers(shape), numbers(&strides), no_gradient_or_hooks];
    [&*text(name), b"ctorch._utils\n_rebuild_tensor_v2\n", &tuple(&arguments), b"R"].concat()
}

fn text(text: &str) -> Vec<u8> {
    [&b"X"[..], &(text.len() as u32).to_le_bytes(), text.as_bytes()].concat()
}
