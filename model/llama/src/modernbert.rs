//! The ModernBERT encoder, frozen, which the paper's matcher reads text with.

use std::path::Path;

use burn::tensor::{Device, Tensor, module};
use playlike_nn::ops::{self, chain};
use playlike_nn::tensors::floats;

use crate::document::Document;
use crate::ops::{Arithmetic, Attention, FrozenLinear, Heads, Layout, Reach};
use crate::rope::Rope;
use crate::shards::{Shards, Stored};
use crate::{CONFIG_FILE, LlamaError, Tokenizer};

pub struct ModernBertConfig {
    pub width: usize,
    vocabulary: usize,
    feed_forward: usize,
    heads: Heads,
    positions: usize,
    norm_epsilon: f64,
    /// For each layer, whether it attends to the whole text.
    is_global: Vec<bool>,
    /// How the local layers attend, and how the global ones do.
    kinds: [(Reach, Rope); 2],
}

impl ModernBertConfig {
    pub fn read(folder: &Path) -> Result<Self, LlamaError> {
        let file = Document::read(&folder.join(CONFIG_FILE))?;
        file.required::<String>("model_type")?;
        file.only("model_type", "modernbert")?;
        file.only("hidden_activation", "gelu")?;
        ["attention_bias", "mlp_bias", "norm_bias"].into_iter().try_for_each(|key| file.only(key, false))?;
        let (width, count) = (file.size("hidden_size")?, file.size("num_attention_heads")?);
        file.ensure(width.is_multiple_of(2 * count), "a head's width is not even")?;
        let heads = Heads { queries: count, keys: count, width: width / count };

        // Newer files list each layer's kind, and have a table for each kind's rope.
        let (layers, period) = (file.size("num_hidden_layers")?, file.size_or("global_attn_every_n_layers", 3)?);
        let is_global = match file.optional::<Vec<String>>("layer_types")? {
            Some(kinds) => Vec::from_iter(kinds.iter().map(|kind| kind == "full_attention")),
            None => (0..layers).map(|layer| layer % period == 0).collect(),
        };
        file.ensure(is_global.len() == layers, "`layer_types` does not list every layer")?;
        let rope = |kind, older, default| {
            let table = file.table("rope_parameters")?.table(kind)?;
            table.only("rope_type", "default")?;
            Ok::<_, LlamaError>(Rope::plain(
                table.positive("rope_theta", Some(file.positive(older, Some(default))?))?,
                heads.width,
            ))
        };
        let local = Reach::Window(file.size_or("local_attention", 128)? / 2);
        Ok(Self {
            width,
            vocabulary: file.size("vocab_size")?,
            feed_forward: file.size("intermediate_size")?,
            heads,
            positions: file.size_or("max_position_embeddings", 8192)?,
            norm_epsilon: file.positive("norm_eps", Some(1e-5))?,
            is_global,
            kinds: [
                (local, rope("sliding_attention", "local_rope_theta", 10_000.0)?),
                (Reach::Window(usize::MAX), rope("full_attention", "global_rope_theta", 160_000.0)?),
            ],
        })
    }
}

struct Layer {
    /// The first layer has none, since the embeddings have just had theirs.
    attention_norm: Option<Tensor<1>>,
    qkv: FrozenLinear,
    output: FrozenLinear,
    feed_forward_norm: Tensor<1>,
    widen: FrozenLinear,
    narrow: FrozenLinear,
}

pub struct ModernBert {
    pub config: ModernBertConfig,
    /// Tells these weights from others.
    pub fingerprint: String,
    tokenizer: Tokenizer,
    arithmetic: Arithmetic,
    embeddings: Stored,
    first_norm: Tensor<1>,
    layers: Vec<Layer>,
    last_norm: Tensor<1>,
}

impl ModernBert {
    pub fn load(folder: &Path, arithmetic: Arithmetic, device: &Device) -> Result<Self, LlamaError> {
        let config = ModernBertConfig::read(folder)?;
        let (tokenizer, mut files) = (Tokenizer::read(folder, config.vocabulary)?, Shards::open(folder)?);
        // The encoder alone is saved without the prefix that it has under a task's head.
        let prefix = if files.has("final_norm.weight") { "" } else { "model." };
        let (shards, ModernBertConfig { width, feed_forward, .. }) = (&mut files, &config);
        let norm = |shards: &mut Shards, name: &str| {
            shards.widened(&format!("{prefix}{name}.weight"), &[*width]).map(|gamma| floats(gamma, [*width], device))
        };
        let linear = |shards: &mut Shards, name: &str, shape: [usize; 2]| {
            let weight = shards.widened(&format!("{prefix}{name}.weight"), &shape);
            weight.map(|weight| FrozenLinear::new(weight, shape[1], arithmetic, device))
        };
        let mut layers = Vec::new();
        for number in 0..config.is_global.len() {
            let name = |part| format!("layers.{number}.{part}");
            layers.push(Layer {
                attention_norm: (number > 0).then(|| norm(shards, &name("attn_norm"))).transpose()?,
                qkv: linear(shards, &name("attn.Wqkv"), [3 * width, *width])?,
                output: linear(shards, &name("attn.Wo"), [*width; 2])?,
                feed_forward_norm: norm(shards, &name("mlp_norm"))?,
                widen: linear(shards, &name("mlp.Wi"), [2 * feed_forward, *width])?,
                narrow: linear(shards, &name("mlp.Wo"), [*width, *feed_forward])?,
            });
        }
        let embeddings =
            shards.take(&format!("{prefix}embeddings.tok_embeddings.weight"), &[config.vocabulary, *width])?;
        let (first_norm, last_norm) = (norm(shards, "embeddings.norm")?, norm(shards, "final_norm")?);
        let fingerprint =
            files.finish(|name| ["head.", "decoder.", "classifier."].iter().any(|task| name.starts_with(task)))?;
        Ok(Self { config, fingerprint, tokenizer, arithmetic, embeddings, first_norm, layers, last_norm })
    }

    /// `[1, D]`: the mean of the last states, over all positions.
    pub fn encode(&self, text: &str) -> Result<Tensor<2>, LlamaError> {
        let (ids, config, device) = (self.tokenizer.encode_framed(text)?, &self.config, self.last_norm.device());
        let tokens = ids.len();
        if !(1..=config.positions).contains(&tokens) {
            return Err(LlamaError::TooLong { needed: tokens, most: config.positions });
        }
        let attentions = config.kinds.each_ref().map(|(reach, rope)| {
            let layout = Layout { heads: config.heads, sequences: 1, tokens, past: 0, reach: *reach };
            Attention::new(layout, rope, self.arithmetic.precision())
        });
        let normed = |x, gamma: &Tensor<1>| module::layer_norm(x, gamma.clone(), None, config.norm_epsilon);
        let through = |x: Tensor<2>, (layer, &is_global): (&Layer, &bool)| {
            let qkv = layer.qkv.forward(layer.attention_norm.iter().fold(x.clone(), normed), None);
            let x = layer.output.forward(attentions[usize::from(is_global)].forward(qkv, None), None) + x;
            let wide = layer.widen.forward(normed(x.clone(), &layer.feed_forward_norm), None);
            let [input, gate] =
                [0, 1].map(|half| wide.clone().narrow(1, half * config.feed_forward, config.feed_forward));
            layer.narrow.forward(ops::gelu(input, None) * gate, None) + x
        };
        Ok(chain(&device, || {
            let x = floats(self.embeddings.rows(ids, config.width), [tokens, config.width], &device);
            let x = self.layers.iter().zip(&config.is_global).fold(normed(x, &self.first_norm), through);
            normed(x, &self.last_norm).mean_dim(0)
        }))
    }
}
