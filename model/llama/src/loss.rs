//! The loss of texts, in bounded memory.
//!
//! Where a part's activations are too large to keep, its gradient is worked out at once in a graph of its own.
//! The main graph then gets a stand-in with the same value and the same gradient.

use burn::tensor::Tensor;
use playlike_nn::ops::{self, Target, chain};
use playlike_nn::tensors::{floats, row_numbers};

use crate::ops::{Attention, LowRank, is_tracked, leaf};
use crate::{Authors, Cache, Llama, Lora};

/// The logits of so many tokens exist at a time.
pub const TOKENS_PER_CHUNK: usize = 256;

/// Some texts, none of them empty, as one pass reads them. The shorter ones are padded at their ends.
struct Batch {
    /// `[N, D]`.
    inputs: Tensor<2>,
    attention: Attention,
    /// Each row that predicts a token, with that token.
    rows: Vec<usize>,
    targets: Vec<Target>,
    /// `[B, D]`, or `[1, D]` for all.
    shifts: Option<Tensor<2>>,
}

impl Llama {
    /// The negative log-likelihood of every token, text after text.
    pub fn losses(&self, texts: &[&[u32]], authors: Option<Authors>, lora: Option<&Lora>) -> Tensor<1> {
        chain(&self.device, || self.losses_of(&self.batch_by(texts, authors), None, lora))
    }

    /// As [`Self::losses`], for texts that each go on from the one in `cache`.
    pub fn losses_after(&self, cache: &Cache, texts: &[&[u32]]) -> Tensor<1> {
        let openings = cache.pending.clone().unsqueeze::<3>().repeat_dim(0, texts.len());
        chain(&self.device, || {
            self.losses_of(&self.batch(texts, openings, cache.shift.clone(), cache.length()), Some(cache), None)
        })
    }

    /// `[1]`: the mean of [`Self::losses`]. Of each layer only the input is kept, and the rest is worked out again.
    pub fn recomputed_mean_loss(&self, texts: &[&[u32]], authors: Option<Authors>, lora: Option<&Lora>) -> Tensor<1> {
        let batch = self.batch_by(texts, authors);
        let updates = Vec::from_iter((0..self.layers.len()).map(|layer| self.updates(layer, lora)));
        if !is_tracked(&batch.inputs) && !updates.iter().flatten().flatten().any(|update| is_tracked(&update.up)) {
            return self.losses_of(&batch, None, lora).mean();
        }
        // Also gives what the layer's parameters were changed into, in the order of `parameters`.
        let through = |layer: usize, x, change: fn(Tensor<2>) -> Tensor<2>| {
            let changed = |LowRank { down, up }| LowRank { down: change(down), up: change(up) };
            let (updates, shifts) =
                (updates[layer].clone().map(|update| update.map(changed)), batch.shifts.clone().map(change));
            let given = parameters(&updates, &shifts);
            (self.steered(self.layers[layer].forward(x, &batch.attention, None, updates).0, layer, shifts), given)
        };
        let mut inputs = vec![batch.inputs.clone().without_autodiff()];
        for layer in 0..self.layers.len() {
            inputs.push(through(layer, inputs[layer].clone(), Tensor::without_autodiff).0);
        }

        let states = leaf(inputs.pop().expect("there is a layer"));
        let loss = self.head_losses(states.clone(), &batch).mean();
        let mut upstream = states.grad(&loss.backward()).expect("the loss depends on the states");
        let mut total = loss.without_autodiff();
        for (layer, input) in inputs.into_iter().enumerate().rev() {
            let input = leaf(input);
            let (output, leaves) = through(layer, input.clone(), leaf);
            let gradients = (output * upstream).sum().backward();
            let gradient = |leaf: &Tensor<2>| leaf.grad(&gradients).expect("a layer depends on all that it is given");
            for (parameter, leaf) in parameters(&updates[layer], &batch.shifts).iter().zip(&leaves) {
                total = total + stand_in(parameter, gradient(leaf)).sum();
            }
            upstream = gradient(&input);
        }
        total + stand_in(&batch.inputs, upstream).sum()
    }

    fn batch_by(&self, texts: &[&[u32]], authors: Option<Authors>) -> Batch {
        let (tokens, shifts) = authors.map(|Authors { tokens, shifts }| (tokens, shifts)).unzip();
        let bos = self.embed(vec![self.config.bos; texts.len()]).unsqueeze_dim(1);
        let tokens = tokens.map(|tokens| tokens.expand([texts.len(), self.config.width]).unsqueeze_dim(1));
        self.batch(texts, Tensor::cat([bos].into_iter().chain(tokens).collect(), 1), shifts.flatten(), 0)
    }

    /// `openings` is `[B, 1 or 2, D]`: what comes before each text.
    fn batch(&self, texts: &[&[u32]], openings: Tensor<3>, shifts: Option<Tensor<2>>, past: usize) -> Batch {
        let [count, opening, width] = openings.dims();
        // A text's last token is predicted, and never read.
        let read = texts.iter().map(|text| text.len() - 1).max().unwrap_or(0);
        let ids = texts.iter().flat_map(|text| text.iter().copied().chain(std::iter::repeat(0)).take(read));
        let embedded = (read > 0).then(|| self.embed(ids).reshape([count, read, width]));
        let length = opening + read;
        let rows_of = |(number, text): (usize, &&[u32])| (number * length + opening - 1..).take(text.len());
        Batch {
            inputs: Tensor::cat([openings].into_iter().chain(embedded).collect(), 1).reshape([count * length, width]),
            attention: self.attention(count, length, past),
            shifts,
            rows: texts.iter().enumerate().flat_map(rows_of).collect(),
            targets: texts.concat().into_iter().map(|id| Target { chosen: id as usize, among: None }).collect(),
        }
    }

    fn losses_of(&self, batch: &Batch, cache: Option<&Cache>, lora: Option<&Lora>) -> Tensor<1> {
        let states = self.layers.iter().enumerate().fold(batch.inputs.clone(), |x, (number, layer)| {
            let past = cache.and_then(|cache| cache.past(number));
            let (output, _) = layer.forward(x, &batch.attention, past, self.updates(number, lora));
            self.steered(output, number, batch.shifts.clone())
        });
        self.head_losses(states, batch)
    }

    fn head_losses(&self, states: Tensor<2>, Batch { rows, targets, .. }: &Batch) -> Tensor<1> {
        let states = states.select(0, row_numbers(rows, &self.device));
        let size = rows.len().div_ceil(rows.len().div_ceil(TOKENS_PER_CHUNK));
        let chunks = (0..).step_by(size).zip(targets.chunks(size));
        let chunks =
            chunks.map(|(first, targets)| (states.clone().without_autodiff().narrow(0, first, targets.len()), targets));
        let losses_of = |states, targets| ops::negative_log_likelihoods(self.logits_of(states), targets);
        if !is_tracked(&states) {
            return Tensor::cat(chunks.map(|(states, targets)| losses_of(states, targets)).collect(), 0);
        }
        // A token's loss depends on its own state alone, so the gradient of the sum holds each one's.
        let (losses, gradients) = chunks
            .map(|(states, targets)| {
                let states = leaf(states);
                let losses = losses_of(states.clone(), targets);
                let gradient = states.grad(&losses.clone().sum().backward()).expect("the losses depend on the states");
                (losses.without_autodiff(), gradient)
            })
            .unzip();
        Tensor::cat(losses, 0) + stand_in(&states, Tensor::cat(gradients, 0)).sum_dim(1).squeeze_dim(1)
    }

    /// `[B]`: each text's mean, from [`Self::losses`].
    pub fn mean_of_each(&self, texts: &[&[u32]], losses: Tensor<1>) -> Tensor<1> {
        let (tokens, mut first) = (losses.dims()[0], 0);
        let mut shares = vec![0.0; texts.len() * tokens];
        for (shares, text) in shares.chunks_mut(tokens).zip(texts) {
            shares[first..first + text.len()].fill((text.len() as f32).recip());
            first += text.len();
        }
        (floats(shares, [texts.len(), tokens], &self.device) * losses.unsqueeze()).sum_dim(1).squeeze_dim(1)
    }
}

fn parameters(updates: &[Option<LowRank>], shifts: &Option<Tensor<2>>) -> Vec<Tensor<2>> {
    updates.iter().flatten().flat_map(|LowRank { down, up }| [down, up]).chain(shifts).cloned().collect()
}

/// Zeros, whose sum has this `gradient` with respect to `x`.
fn stand_in(x: &Tensor<2>, gradient: Tensor<2>) -> Tensor<2> {
    let product = x.clone() * gradient;
    product.clone() - product.without_autodiff()
}
