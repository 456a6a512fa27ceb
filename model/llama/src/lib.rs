//! Language models from Hugging Face's layout: frozen Llama-family decoders with LoRA adapters, and the
//! ModernBERT encoder.
//!
//! Shapes in comments: B sequences, T tokens in each, N = B T rows, D model width, V vocabulary, R LoRA rank.

mod config;
mod document;
mod error;
mod generate;
mod layer;
mod llama;
mod lora;
mod loss;
mod modernbert;
mod ops;
mod peft;
mod projection;
mod rope;
mod shards;
mod tiny;
mod tokenizer;

pub use config::LlamaConfig;
pub use error::LlamaError;
pub use generate::Sampling;
pub use llama::{Authors, Cache, Llama};
pub use lora::Lora;
pub use loss::TOKENS_PER_CHUNK;
pub use modernbert::{ModernBert, ModernBertConfig};
pub use ops::{Arithmetic, Heads};
pub use peft::Adapter;
pub use projection::Projection;
pub use shards::{WEIGHTS_FILE, WEIGHTS_INDEX_FILE, shard_names};
pub use tiny::{tiny_llama_config, write_tiny_llama};
pub use tokenizer::{TOKENIZER_FILE, Tokenizer};

pub const CONFIG_FILE: &str = "config.json";
