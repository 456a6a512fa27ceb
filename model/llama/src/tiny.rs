//! A tiny Llama with random weights whose tokens are bytes, for trying every stage without a download.

use std::io;
use std::path::Path;

use playlike_core::seed::Seed;
use playlike_core::stored::write_whole;
use playlike_nn::{Array, Weights};
use rand::RngExt;
use serde_json::{Map, Value, json};

use crate::shards::{WEIGHTS_FILE, to_safetensors};
use crate::{CONFIG_FILE, LlamaConfig, LlamaError, Projection, TOKENIZER_FILE};

const BYTES: u32 = 256;

pub fn tiny_llama_config() -> Value {
    json!({
        "model_type": "llama", "architectures": ["LlamaForCausalLM"], "vocab_size": BYTES + 1,
        "bos_token_id": BYTES, "eos_token_id": BYTES, "hidden_size": 64, "intermediate_size": 128,
        "num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2, "max_position_embeddings": 4096,
    })
}

/// In Hugging Face's layout.
pub fn write_tiny_llama(folder: &Path, seed: Seed) -> Result<(), LlamaError> {
    let write = |name, json: Value| write_whole(&folder.join(name), format!("{json:#}\n").as_bytes());
    write(CONFIG_FILE, tiny_llama_config())?;
    write(TOKENIZER_FILE, byte_tokenizer())?;
    Ok(write_weights(&folder.join(WEIGHTS_FILE), &LlamaConfig::read(folder)?, seed)?)
}

/// A byte-level tokenizer spells each byte as a printable letter: its own, or else the next from 256 on.
fn byte_tokenizer() -> Value {
    let mut spare = BYTES..;
    let letter = |byte| if matches!(byte, 33..=126 | 161..=172 | 174..) { Some(byte) } else { spare.next() };
    let letters = (0..BYTES).filter_map(letter).filter_map(char::from_u32);
    let vocabulary = Map::from_iter(letters.zip(0..).map(|(letter, id)| (letter.into(), json!(id))));
    let bytes = json!({ "type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true, "use_regex": true });
    json!({
        "version": "1.0", "added_tokens": [], "pre_tokenizer": bytes, "decoder": bytes,
        "model": { "type": "BPE", "vocab": vocabulary, "merges": [] },
    })
}

fn write_weights(path: &Path, config: &LlamaConfig, seed: Seed) -> io::Result<()> {
    let (mut weights, mut rng) = (Weights::default(), seed.rng());
    let mut matrices =
        Vec::from(["model.embed_tokens", "lm_head"].map(|name| (name.into(), [config.vocabulary, config.width])));
    let mut norms = vec!["model.norm".to_string()];
    for layer in 0..config.layers {
        matrices.extend(Projection::ALL.map(|each| (each.module(layer), config.shape_of(each))));
        norms.extend(["input", "post_attention"].map(|place| format!("model.layers.{layer}.{place}_layernorm")));
    }
    for (name, [outputs, inputs]) in matrices {
        let bound = (3.0 / inputs as f32).sqrt();
        let values = (0..outputs * inputs).map(|_| rng.random_range(-bound..bound)).collect();
        weights.0.insert(name + ".weight", Array { shape: vec![outputs, inputs], values });
    }
    weights.0.extend(norms.into_iter().map(|name| (name + ".weight", Array::vector(vec![1.0; config.width]))));
    write_whole(path, &to_safetensors(&weights)?)
}
