//! A Llama's `config.json`.

use std::path::Path;

use serde::Deserialize;

use crate::document::Document;
use crate::ops::Heads;
use crate::rope::Rope;
use crate::{CONFIG_FILE, LlamaError, Projection};

#[derive(Clone, Debug)]
pub struct LlamaConfig {
    pub vocabulary: usize,
    pub width: usize,
    pub feed_forward: usize,
    pub layers: usize,
    pub heads: Heads,
    pub positions: usize,
    /// Whether the output head is the embedding table.
    pub is_tied: bool,
    pub bos: u32,
    pub eos: Vec<u32>,
    pub(crate) norm_epsilon: f64,
    pub(crate) rope: Rope,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a token's number, or a list of them")]
enum Ids {
    One(u32),
    Many(Vec<u32>),
}

impl LlamaConfig {
    pub fn read(folder: &Path) -> Result<Self, LlamaError> {
        Self::of(&Document::read(&folder.join(CONFIG_FILE))?)
    }

    /// `path` names the file in errors.
    pub fn parse(json: &str, path: &Path) -> Result<Self, LlamaError> {
        Self::of(&Document::parse(json, path)?)
    }

    /// What is left out has the value that `transformers` gives it.
    fn of(file: &Document) -> Result<Self, LlamaError> {
        file.required::<String>("model_type")?;
        file.only("model_type", "llama")?;
        file.only("architectures", ["LlamaForCausalLM"])?;
        file.only("hidden_act", "silu")?;
        ["attention_bias", "mlp_bias", "rope_interleaved"].into_iter().try_for_each(|key| file.only(key, false))?;
        for key in ["quantization_config", "sliding_window", "auto_map"] {
            if file.keys.contains_key(key) {
                return Err(file.refusal(key, "models without it"));
            }
        }

        let (width, queries) = (file.size("hidden_size")?, file.size("num_attention_heads")?);
        let heads = Heads {
            queries,
            keys: file.size_or("num_key_value_heads", queries)?,
            width: file.size_or("head_dim", width / queries)?,
        };
        file.ensure(queries.is_multiple_of(heads.keys), "`num_key_value_heads` does not divide `num_attention_heads`")?;
        file.ensure(heads.width > 0 && heads.width.is_multiple_of(2), "a head's width is not even")?;
        let eos = match file.optional("eos_token_id")? {
            Some(Ids::One(id)) => vec![id],
            Some(Ids::Many(ids)) => ids,
            None => vec![2],
        };
        let (vocabulary, bos) = (file.size("vocab_size")?, file.optional("bos_token_id")?.unwrap_or(1));
        file.ensure((bos as usize) < vocabulary, "`bos_token_id` is outside the vocabulary")?;
        Ok(Self {
            vocabulary,
            width,
            feed_forward: file.size("intermediate_size")?,
            layers: file.size("num_hidden_layers")?,
            heads,
            positions: file.size_or("max_position_embeddings", 2048)?,
            is_tied: file.optional("tie_word_embeddings")?.unwrap_or(false),
            bos,
            eos,
            norm_epsilon: file.positive("rms_norm_eps", Some(1e-6))?,
            rope: Rope::of(file, heads.width)?,
        })
    }

    /// `[out, in]`, as the files hold it.
    pub fn shape_of(&self, projection: Projection) -> [usize; 2] {
        let (queries, keys) = (self.heads.queries * self.heads.width, self.heads.keys * self.heads.width);
        match projection {
            Projection::Q => [queries, self.width],
            Projection::K | Projection::V => [keys, self.width],
            Projection::O => [self.width, queries],
            Projection::Gate | Projection::Up => [self.feed_forward, self.width],
            Projection::Down => [self.width, self.feed_forward],
        }
    }

    /// Those that tokens are multiplied by: the layers' and the head's.
    pub fn product_weights(&self) -> u128 {
        let of_layer = Projection::ALL.map(|each| self.shape_of(each).map(|side| side as u128).iter().product());
        self.layers as u128 * of_layer.iter().sum::<u128>() + self.vocabulary as u128 * self.width as u128
    }

    /// What bears on the outputs, and cannot be told from the weights.
    pub(crate) fn arithmetic_keys(&self) -> String {
        format!("{} {} {:e} {}", self.bos, self.heads.queries, self.norm_epsilon, self.rope.summary())
    }

    /// Fails unless so many tokens fit behind the two that begin every sequence.
    pub fn require_room_for(&self, tokens: usize) -> Result<(), LlamaError> {
        match tokens.saturating_add(2) {
            needed if needed > self.positions => Err(LlamaError::TooLong { needed, most: self.positions }),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn with(key: &str, value: Value) -> Result<LlamaConfig, LlamaError> {
        let mut config = json!({
            "model_type": "llama", "vocab_size": 10, "hidden_size": 8, "intermediate_size": 8,
            "num_hidden_layers": 1, "num_attention_heads": 2, "rope_scaling": null,
        });
        config[key] = value;
        LlamaConfig::parse(&config.to_string(), CONFIG_FILE.as_ref())
    }

    #[test]
    fn what_is_not_implemented_or_cannot_be_is_refused_by_name() {
        for (key, value, named) in [
            ("model_type", json!("qwen2"), "qwen2"),
            ("architectures", json!(["LlamaForSequenceClassification"]), "SequenceClassification"),
            ("hidden_act", json!("gelu"), "hidden_act"),
            ("attention_bias", json!(true), "attention_bias"),
            ("quantization_config", json!({ "bits": 4 }), "quantization_config"),
            ("rope_scaling", json!({ "type": "yarn", "factor": 4.0 }), "yarn"),
            ("rope_parameters", json!({ "rope_type": "dynamic" }), "dynamic"),
            ("rope_parameters", json!({ "partial_rotary_factor": 0.5 }), "partial_rotary_factor"),
            ("num_key_value_heads", json!(3), "num_key_value_heads"),
            ("num_attention_heads", json!(0), "num_attention_heads"),
            ("bos_token_id", json!(10), "bos_token_id"),
        ] {
            let message = with(key, value).unwrap_err().to_string();
            assert!(message.contains(named) && message.contains(CONFIG_FILE), "{message}");
        }
    }

    #[test]
    fn a_stated_head_width_wins() {
        assert_eq!(with("head_dim", json!(6)).unwrap().shape_of(Projection::O), [8, 12]);
        assert_eq!(with("head_dim", Value::Null).unwrap().shape_of(Projection::O), [8, 8]);
    }
}
