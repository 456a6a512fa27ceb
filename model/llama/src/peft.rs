//! A LoRA adapter on the host, and its two files as the `peft` library has them.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use playlike_nn::ops::cpu::packed::Packed;
use playlike_nn::{Array, Weights};
use safetensors::SafeTensors;
use serde_json::{Value, json};

use crate::document::Document;
use crate::shards::{Stored, to_safetensors};
use crate::{LlamaConfig, LlamaError, Projection};

/// Keys that are read, or that do not bear on what a trained adapter computes. The tensors tell which layers
/// have one. Any other key must be switched off, so that options yet to be invented are refused too.
const HARMLESS: [&str; 21] = [
    "r",
    "lora_alpha",
    "use_rslora",
    "peft_type",
    "peft_version",
    "task_type",
    "base_model_name_or_path",
    "revision",
    "auto_mapping",
    "inference_mode",
    "lora_dropout",
    "target_modules",
    "exclude_modules",
    "layers_to_transform",
    "layers_pattern",
    "megatron_core",
    "qalora_group_size",
    "bias",
    "init_lora_weights",
    "eva_config",
    "runtime_config",
];
/// The other ways to start an adapter change the base's weights too.
const PLAIN_STARTS: [&str; 3] = ["gaussian", "eva", "orthogonal"];

#[derive(Clone, Debug)]
pub struct Adapter {
    pub rank: usize,
    /// The update is `alpha / rank × B × A`.
    pub alpha: f64,
    /// By their names in the file.
    pub weights: Weights,
    /// What errors call it.
    pub origin: PathBuf,
}

impl Adapter {
    pub const CONFIG_FILE: &str = "adapter_config.json";
    pub const WEIGHTS_FILE: &str = "adapter_model.safetensors";

    /// Of A, which is `[R, in]`, and of B, which is `[out, R]`.
    pub(crate) fn names(layer: usize, projection: Projection) -> [String; 2] {
        ["A", "B"].map(|factor| format!("base_model.model.{}.lora_{factor}.weight", projection.module(layer)))
    }

    pub fn read(folder: &Path) -> Result<Self, LlamaError> {
        let config = playlike_core::text::read_text(&folder.join(Self::CONFIG_FILE))?;
        Self::parse(&config, &fs_err::read(folder.join(Self::WEIGHTS_FILE))?, folder)
    }

    /// `folder` names the files in errors.
    pub fn parse(config: &str, tensors: &[u8], folder: &Path) -> Result<Self, LlamaError> {
        let config = Document::parse(config, &folder.join(Self::CONFIG_FILE))?;
        require_plain(&config)?;
        let (rank, mut alpha) = (config.size("r")?, config.positive("lora_alpha", None)?);
        if config.optional("use_rslora")? == Some(true) {
            alpha *= (rank as f64).sqrt();
        }
        let (origin, mut weights) = (folder.join(Self::WEIGHTS_FILE), Weights::default());
        for (name, view) in
            SafeTensors::deserialize(tensors).map_err(|error| LlamaError::unreadable(&origin, error))?.iter()
        {
            let values = Stored::new(view.dtype(), view.data().into(), name, &origin)?.widened();
            weights.0.insert(name.into(), Array { shape: view.shape().into(), values });
        }
        match weights.first_not_finite() {
            Some(name) => {
                Err(LlamaError::unreadable(&origin, format!("tensor `{name}` holds values that are no numbers")))
            }
            None => Ok(Self { rank, alpha, weights, origin }),
        }
    }

    /// The contents of [`Self::CONFIG_FILE`] and of [`Self::WEIGHTS_FILE`].
    pub fn files(&self, base: &str) -> io::Result<[Vec<u8>; 2]> {
        let targets = BTreeSet::from_iter(self.weights.0.keys().filter_map(|name| name.rsplit('.').nth(2)));
        let (base, revision) = match base.rsplit_once('@').filter(|_| !Path::new(base).is_absolute()) {
            Some((name, revision)) => (name, Some(revision)),
            None => (base, None),
        };
        let config = json!({
            "peft_type": "LORA", "task_type": "CAUSAL_LM", "base_model_name_or_path": base, "r": self.rank,
            "lora_alpha": self.alpha, "lora_dropout": 0.0, "bias": "none", "target_modules": targets,
            "inference_mode": true, "revision": revision,
        });
        Ok([format!("{config:#}\n").into(), to_safetensors(&self.weights)?])
    }

    pub(crate) fn factors(&self, layer: usize, projection: Projection) -> Option<[&Array; 2]> {
        let [a, b] = Self::names(layer, projection).map(|name| self.weights.0.get(&name));
        Some([a?, b?])
    }

    /// Fails unless every tensor has its partner, and its place in a model of these sizes.
    pub(crate) fn require_fit(&self, config: &LlamaConfig) -> Result<(), LlamaError> {
        let misfit = |detail| Err(LlamaError::OtherBase { path: self.origin.clone(), detail });
        let mut unplaced = BTreeSet::from_iter(self.weights.0.keys());
        for (layer, projection) in (0..config.layers).flat_map(|layer| Projection::ALL.map(|each| (layer, each))) {
            let (Some(factors), [outputs, inputs]) = (self.factors(layer, projection), config.shape_of(projection))
            else {
                continue;
            };
            let shapes = [[self.rank, inputs], [outputs, self.rank]];
            for ((name, factor), shape) in Self::names(layer, projection).iter().zip(factors).zip(shapes) {
                if factor.shape != shape {
                    return misfit(format!("tensor `{name}` is {:?}, and should be {shape:?}", factor.shape));
                }
                unplaced.remove(name);
            }
        }
        match unplaced.first() {
            Some(name) => misfit(format!("tensor `{name}` is of no pair of factors in its layers' seven projections")),
            None if self.weights.0.is_empty() => Err(LlamaError::unreadable(&self.origin, "it holds no tensor")),
            None => Ok(()),
        }
    }

    /// Adds the update to a weight of `[out, in]`.
    pub(crate) fn merge_into(&self, weight: &mut [f32], layer: usize, projection: Projection) {
        if let Some([a, b]) = self.factors(layer, projection) {
            let (update, scale) = (Packed::of(&a.values, a.shape[1]).after(&b.values, None), self.scale() as f32);
            weight.iter_mut().zip(update).for_each(|(weight, update)| *weight += scale * update);
        }
    }

    pub(crate) fn scale(&self) -> f64 {
        self.alpha / self.rank as f64
    }
}

fn require_plain(config: &Document) -> Result<(), LlamaError> {
    config.only("peft_type", "LORA")?;
    config.only("bias", "none")?;
    if config.keys.get("init_lora_weights").and_then(Value::as_str).is_some_and(|start| !PLAIN_STARTS.contains(&start))
    {
        return Err(config.refusal("init_lora_weights", "adapters that left their base as it was"));
    }
    let is_off = |value: &Value| [json!(false), json!([]), json!({})].contains(value);
    match config.keys.iter().find(|(key, value)| !HARMLESS.contains(&key.as_str()) && !is_off(value)) {
        Some((key, _)) => Err(config.refusal(key, "plain LoRA, and `use_rslora`")),
        None => Ok(()),
    }
}
