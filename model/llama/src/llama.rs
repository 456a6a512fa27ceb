//! A frozen Llama. Every sequence is `[BOS, author, text]`, where the author's token is a vector outside the
//! vocabulary, and may be left out.

use std::path::Path;

use burn::tensor::{Device, Tensor};
use playlike_nn::ops::chain;
use playlike_nn::tensors::{floats, to_host};
use xxhash_rust::xxh3::xxh3_64;

use crate::layer::Layer;
use crate::ops::{Arithmetic, Attention, FrozenLinear, Layout, LowRank, Reach, RmsNorm};
use crate::shards::{Shards, Stored};
use crate::{Adapter, LlamaConfig, LlamaError, Lora, Tokenizer};

/// Bounds the memory of reading a long text into a cache.
const TOKENS_PER_PASS: usize = 512;

pub struct Llama {
    pub config: LlamaConfig,
    pub tokenizer: Tokenizer,
    /// Tells one base from another, by its weights and its config. An adapter does not change it.
    pub fingerprint: String,
    pub device: Device,
    arithmetic: Arithmetic,
    /// `[V, D]`. It stays on the host, since a pass reads few of its rows.
    embeddings: Stored,
    pub(crate) layers: Vec<Layer>,
    norm: RmsNorm,
    head: FrozenLinear,
    /// An adapter that was not merged.
    adapter: Option<Lora>,
}

/// Who wrote some texts. Each tensor is `[B, D]`, or `[1, D]` for all.
#[derive(Clone)]
pub struct Authors {
    /// Read after BOS.
    pub tokens: Tensor<2>,
    /// Added to every position's state after each layer, times that layer's share of the depth.
    pub shifts: Option<Tensor<2>>,
}

/// The keys and values of a text that has been read, with which what follows need not read it again.
#[derive(Clone)]
pub struct Cache {
    /// For each layer, `[P, keys + values]`. Empty at first.
    layers: Vec<Tensor<2>>,
    /// `[1, D]`: the embedding of the text's last token, which has yet to go through the layers.
    pub(crate) pending: Tensor<2>,
    /// `[1, D]`, of the text's author.
    pub(crate) shift: Option<Tensor<2>>,
}

impl Cache {
    pub(crate) fn past(&self, layer: usize) -> Option<Tensor<2>> {
        self.layers.get(layer).cloned()
    }

    pub(crate) fn length(&self) -> usize {
        self.layers.first().map_or(0, |first| first.dims()[0])
    }
}

impl Llama {
    /// An `adapter` is merged into the weights, and so costs nothing later. In bf16 it stays apart, since the sum
    /// would round much of it away.
    pub fn load(
        folder: &Path,
        adapter: Option<&Adapter>,
        arithmetic: Arithmetic,
        device: &Device,
    ) -> Result<Self, LlamaError> {
        let config = LlamaConfig::read(folder)?;
        let (tokenizer, mut shards) = (Tokenizer::read(folder, config.vocabulary)?, Shards::open(folder)?);
        adapter.map_or(Ok(()), |adapter| adapter.require_fit(&config))?;
        let apart = adapter.filter(|_| arithmetic == Arithmetic::Bf16);
        let (merged, adapter) =
            (adapter.filter(|_| apart.is_none()), apart.map(|each| Lora::of(each, &config, device)).transpose()?);

        let table = [config.vocabulary, config.width];
        let embeddings = shards.take("model.embed_tokens.weight", &table)?;
        let head = if config.is_tied { embeddings.widened() } else { shards.widened("lm_head.weight", &table)? };
        let head = FrozenLinear::new(head, config.width, arithmetic, device);
        let norm = RmsNorm::new(shards.widened("model.norm.weight", &[config.width])?, config.norm_epsilon, device);
        let layers =
            (0..config.layers).map(|number| Layer::load(number, &mut shards, &config, merged, arithmetic, device));
        let layers = layers.collect::<Result<_, _>>()?;
        let fingerprint = shards.finish(|name| name == "lm_head.weight" || name.ends_with(".rotary_emb.inv_freq"))?;
        let fingerprint = format!("{:016x}", xxh3_64(format!("{fingerprint} {}", config.arithmetic_keys()).as_bytes()));
        Ok(Self {
            config,
            tokenizer,
            fingerprint,
            device: device.clone(),
            arithmetic,
            embeddings,
            layers,
            norm,
            head,
            adapter,
        })
    }

    /// The mean of all tokens' embeddings, which an author's token starts from.
    pub fn mean_embedding(&self) -> Vec<f32> {
        let (mut sums, count) = (vec![0.0; self.config.width], self.config.vocabulary);
        for id in 0..count as u32 {
            let row = self.embeddings.rows([id], self.config.width);
            sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += f64::from(value));
        }
        sums.into_iter().map(|sum| (sum / count as f64) as f32).collect()
    }

    /// `[ids, D]`.
    pub(crate) fn embed(&self, ids: impl IntoIterator<Item = u32>) -> Tensor<2> {
        let values = self.embeddings.rows(ids, self.config.width);
        let shape = [values.len() / self.config.width, self.config.width];
        floats(values, shape, &self.device)
    }

    pub(crate) fn attention(&self, sequences: usize, tokens: usize, past: usize) -> Attention {
        let layout = Layout { heads: self.config.heads, sequences, tokens, past, reach: Reach::Causal };
        Attention::new(layout, &self.config.rope, self.arithmetic.precision())
    }

    pub(crate) fn updates(&self, layer: usize, lora: Option<&Lora>) -> [Option<LowRank>; 4] {
        lora.or(self.adapter.as_ref()).map(|lora| lora.updates(layer, &self.config)).unwrap_or_default()
    }

    /// A layer's `[N, D]` output, moved by [`Authors::shifts`]. States grow with depth, and so does the move.
    pub(crate) fn steered(&self, states: Tensor<2>, layer: usize, shifts: Option<Tensor<2>>) -> Tensor<2> {
        let Some(shifts) = shifts else { return states };
        let (shape @ [rows, width], count) = (states.dims(), shifts.dims()[0]);
        let shifts = shifts * ((layer + 1) as f64 / self.layers.len() as f64);
        (states.reshape([count, rows / count, width]) + shifts.unsqueeze_dim(1)).reshape(shape)
    }

    /// From the last layer's `[N, D]` to `[N, V]`.
    pub(crate) fn logits_of(&self, states: Tensor<2>) -> Tensor<2> {
        self.head.forward(self.norm.forward(states), None)
    }

    /// Reads `[BOS, author, text]`.
    pub fn read(&self, author: Option<Authors>, text: &[u32]) -> Cache {
        let (author, shift) = author.map(|Authors { tokens, shifts }| (tokens, shifts)).unzip();
        let mut cache = Cache { layers: Vec::new(), pending: self.embed([self.config.bos]), shift: shift.flatten() };
        for more in author.into_iter().chain(text.chunks(TOKENS_PER_PASS).map(|part| self.embed(part.iter().copied())))
        {
            let count = more.dims()[0];
            let inputs = Tensor::cat(vec![cache.pending.clone(), more], 0);
            self.advance(&mut cache, inputs.clone().narrow(0, 0, count));
            cache.pending = inputs.narrow(0, count, 1);
        }
        cache
    }

    /// Takes `[T, D]` embeddings through the layers and into the cache. Gives the last layer's states.
    fn advance(&self, cache: &mut Cache, mut x: Tensor<2>) -> Tensor<2> {
        chain(&self.device, || {
            let attention = self.attention(1, x.dims()[0], cache.length());
            let mut earlier = std::mem::take(&mut cache.layers).into_iter();
            for (number, layer) in self.layers.iter().enumerate() {
                let past = earlier.next();
                let (output, qkv) = layer.forward(x, &attention, past.clone(), self.updates(number, None));
                x = self.steered(output, number, cache.shift.clone());
                cache.layers.push(Tensor::cat(past.into_iter().chain([attention.keys_and_values(qkv)]).collect(), 0));
            }
            x
        })
    }

    /// Lets `choose` pick the next token by its `[V]` logits, and adds that to the cache's text.
    pub fn step(&self, cache: &mut Cache, choose: impl FnOnce(&[f32]) -> Option<u32>) -> Option<u32> {
        let states = self.advance(cache, cache.pending.clone());
        let token = choose(&to_host(self.logits_of(states)))?;
        cache.pending = self.embed([token]);
        Some(token)
    }

    /// `[B, D]`: the mean state of each text's tokens after so many `layers`. The texts are equally long.
    pub fn mean_states(&self, texts: &[&[u32]], layers: usize) -> Tensor<2> {
        chain(&self.device, || {
            let (count, length) = (texts.len(), texts[0].len());
            let x = self.embed(texts.iter().flat_map(|text| [&self.config.bos].into_iter().chain(*text)).copied());
            let attention = self.attention(count, 1 + length, 0);
            let x = self
                .layers
                .iter()
                .take(layers)
                .enumerate()
                .fold(x, |x, (number, layer)| layer.forward(x, &attention, None, self.updates(number, None)).0);
            // The first position's state is huge, and the same for every text.
            x.reshape([count, 1 + length, self.config.width]).narrow(1, 1, length).mean_dim(1).squeeze_dim(1)
        })
    }
}
