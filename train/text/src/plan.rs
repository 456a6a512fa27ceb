//! What a run would do, found without its weights.

use std::path::{Path, PathBuf};

use playlike_books::Author;
use playlike_engine::config::Layers;
use playlike_llama::{CONFIG_FILE, LlamaConfig, tiny_llama_config};
use serde::Serialize;

use crate::base::{Hub, Pretrained};
use crate::footprint::{Footprint, lora_parameters};
use crate::run::TINY;
use crate::{Config, TextError, corpus};

/// The paper's model is gated, and one should be able to plan for it before asking for access.
const PAPERS_BASE: (&str, &str) = (
    "meta-llama/Llama-3.1-8B",
    r#"{"model_type": "llama", "vocab_size": 128256, "hidden_size": 4096, "intermediate_size": 14336,
        "num_hidden_layers": 32, "num_attention_heads": 32, "num_key_value_heads": 8}"#,
);

#[derive(Serialize)]
pub struct Plan {
    pub config: Config,
    pub out: PathBuf,
    pub frozen_parameters: u128,
    pub lora_parameters: u128,
    /// In bytes.
    pub memory_on_gpu: Footprint,
    pub memory_on_cpu: Footprint,
    /// Unless they could not be read.
    pub prototypes: Option<Shelf>,
    pub test: Option<Shelf>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Shelf {
    pub authors: usize,
    pub books: usize,
    pub bytes: usize,
}

impl Plan {
    pub fn new(layers: &Layers, out: Option<&Path>, hub: &dyn Hub) -> Result<Self, TextError> {
        let config = Config::resolve(layers)?;
        let sizes = match config.base.as_str() {
            TINY => LlamaConfig::parse(&tiny_llama_config().to_string(), CONFIG_FILE.as_ref())?,
            name if name == PAPERS_BASE.0 => LlamaConfig::parse(PAPERS_BASE.1, CONFIG_FILE.as_ref())?,
            name => LlamaConfig::read(&Pretrained::find(name, hub)?.folder)?,
        };
        let shelf = |authors: &Vec<Author>| {
            let books = || authors.iter().flat_map(|author| &author.books);
            Shelf { authors: authors.len(), books: books().count(), bytes: books().map(|book| book.text.len()).sum() }
        };
        let authors = corpus::read(layers, &config).inspect_err(|error| tracing::warn!("{error}")).ok();
        let table = if sizes.is_tied { 0 } else { sizes.vocabulary as u128 * sizes.width as u128 };
        Ok(Self {
            out: config.run_folder(layers, out),
            frozen_parameters: sizes.product_weights() + table,
            lora_parameters: lora_parameters(&config, &sizes),
            memory_on_gpu: Footprint::of(&config, &sizes, false),
            memory_on_cpu: Footprint::of(&config, &sizes, true),
            prototypes: authors.as_ref().map(|[prototypes, _]| shelf(prototypes)),
            test: authors.as_ref().map(|[_, test]| shelf(test)),
            config,
        })
    }
}
