//! Enrichment: next-token prediction of the prototypes' books, each behind its author's token.

use std::num::NonZeroUsize;

use burn::module::{Module, Param};
use burn::tensor::Tensor;
use playlike_core::Shard;
use playlike_core::batches::{Batch, Cursor, shuffled_batches};
use playlike_core::seed::Seed;
use playlike_engine::{EngineError, Loss, Objective};
use playlike_llama::{Llama, Lora};
use playlike_nn::tensors::{floats, indices, to_host};
use playlike_nn::{Embedding, ForwardContext, ops};

use crate::conditioning::with_offsets;
use crate::config::{Config, LoraConfig};
use crate::corpus::Corpus;
use crate::fit::mean_loss;

/// All that trains.
#[derive(Module, Debug)]
pub struct Trainable {
    pub lora: Lora,
    /// `[1, D]`. A token is this plus its own offset. Each prototype is in few steps, which are then not spent on
    /// learning what all have in common.
    shared: Param<Tensor<2>>,
    /// `[I, D]`.
    offsets: Param<Tensor<2>>,
}

impl Trainable {
    pub fn new(llama: &Llama, prototypes: usize, LoraConfig { rank, alpha, targets }: &LoraConfig, seed: Seed) -> Self {
        let (width, device) = (llama.config.width, &llama.device);
        Self {
            lora: Lora::new(&llama.config, targets, *rank, *alpha, seed, device),
            shared: Param::from_tensor(floats(llama.mean_embedding(), [1, width], device)),
            offsets: Param::from_tensor(floats(vec![0.0; prototypes * width], [prototypes, width], device)),
        }
    }

    pub fn tokens(&self) -> Vec<Embedding> {
        to_host(self.offsets.val() + self.shared.val())
            .chunks(self.shared.dims()[1])
            .map(|token| Embedding(token.into()))
            .collect()
    }
}

#[derive(Clone, Copy)]
pub struct Window<'a> {
    pub prototype: usize,
    pub tokens: &'a [u32],
}

pub struct Enrichment<'a> {
    pub llama: &'a Llama,
    pub windows: Vec<Window<'a>>,
    pub config: &'a Config,
    pub seed: Seed,
    /// This rank's part of each batch.
    pub part: Shard,
}

/// The whole windows to train on, and those to validate on.
pub fn windows(corpus: &Corpus, length: usize) -> [Vec<Window<'_>>; 2] {
    let mut both = [Vec::new(), Vec::new()];
    for (prototype, author) in corpus.prototypes.iter().enumerate() {
        for (_, book) in &author.books {
            for (windows, text) in both.iter_mut().zip(<[_; 2]>::from(corpus.split(book))) {
                windows.extend(text.chunks_exact(length).map(|tokens| Window { prototype, tokens }));
            }
        }
    }
    both
}

impl<'a> Objective for Enrichment<'a> {
    type Module = Trainable;
    type Example = Window<'a>;

    fn epoch_size(&self) -> Result<usize, EngineError> {
        Ok(self.windows.len())
    }

    fn batches(
        &self,
        size: NonZeroUsize,
        start: Cursor,
    ) -> impl Iterator<Item = Result<Batch<Window<'a>>, EngineError>> {
        shuffled_batches(&self.windows, size, start, self.seed).map(|Batch { examples, next }| {
            Ok(Batch { examples: examples[self.part.range_of(examples.len())].into(), next })
        })
    }

    fn loss(&self, module: &Trainable, windows: &[Window], _: &ForwardContext) -> Loss {
        let (own, shared) = (module.offsets.val(), module.shared.val());
        let numbers = indices(windows.iter().map(|each| [each.prototype]), &self.llama.device);
        let (offsets, mean) =
            (ops::lookup(own.clone(), numbers).squeeze_dim::<2>(1), own.without_autodiff().mean_dim(0));
        let authors = with_offsets(offsets.clone() + shared, offsets - mean, self.config.steering);
        let texts = Vec::from_iter(windows.iter().map(|each| each.tokens));
        let total = mean_loss(self.llama, &texts, authors, Some(&module.lora), self.config.recompute);
        Loss { total, parts: Vec::new() }
    }

    fn losses_per_example(&self) -> usize {
        self.config.data.window
    }

    fn context(&self, _: Seed) -> ForwardContext {
        ForwardContext::inference()
    }

    fn rate_factor(&self, parameter: &str) -> f64 {
        let enrich = &self.config.enrich;
        if parameter.starts_with("lora.") { 1.0 } else { enrich.token_learning_rate / enrich.learning_rate }
    }
}
