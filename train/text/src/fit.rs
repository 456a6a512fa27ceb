//! Fitting one author's token to their sample, with the model frozen.

use burn::tensor::{Device, Tensor};
use playlike_core::seed::Seed;
use playlike_llama::{Authors, Llama, Lora};
use playlike_nn::{Conditioned, Embedding, ForwardContext};
use playlike_recipe::{EmbeddingFitter, FitMethod, Individual};

use crate::conditioning::Conditioning;
use crate::corpus::even_parts;
use crate::{Config, TextError};

/// `[1]`: the mean over all the windows' tokens.
pub fn mean_loss(
    llama: &Llama,
    windows: &[&[u32]],
    authors: Authors,
    lora: Option<&Lora>,
    recomputes: bool,
) -> Tensor<1> {
    match recomputes {
        true => llama.recomputed_mean_loss(windows, Some(authors), lora),
        false => llama.losses(windows, Some(authors), lora).mean(),
    }
}

/// A sample, whose windows are the observations.
struct Sample<'a> {
    llama: &'a Llama,
    conditioning: &'a Conditioning,
    windows: Vec<&'a [u32]>,
    recomputes: bool,
    /// Told the tokens of each pass.
    advance: &'a (dyn Fn(u64) + Sync),
}

impl Sample<'_> {
    fn windows_at(&self, rows: &[usize]) -> Vec<&[u32]> {
        (self.advance)(rows.iter().map(|&row| self.windows[row].len() as u64).sum());
        rows.iter().map(|&row| self.windows[row]).collect()
    }
}

impl Conditioned for Sample<'_> {
    fn device(&self) -> Device {
        self.llama.device.clone()
    }

    fn losses_per_observation(&self) -> usize {
        self.windows[0].len()
    }

    fn losses(&self, rows: &[usize], tokens: Tensor<2>, _: &ForwardContext) -> Tensor<1> {
        let windows = self.windows_at(rows);
        self.llama.mean_of_each(&windows, self.llama.losses(&windows, Some(self.conditioning.authors(tokens)), None))
    }

    fn mean_loss(&self, rows: &[usize], tokens: Tensor<2>, _: &ForwardContext) -> Tensor<1> {
        mean_loss(self.llama, &self.windows_at(rows), self.conditioning.authors(tokens), None, self.recomputes)
    }
}

/// From a matched `start`, or else in one step, from the vocabulary's mean. The sample is not empty.
pub fn fit_token(
    llama: &Llama,
    conditioning: &Conditioning,
    sample: &[u32],
    start: Option<Embedding>,
    Config { adapt, data, recompute, seed, precision, .. }: &Config,
    advance: &(dyn Fn(u64) + Sync),
) -> Result<Embedding, TextError> {
    let sample =
        Sample { llama, conditioning, windows: even_parts(sample, data.window), recomputes: *recompute, advance };
    let fitter = EmbeddingFitter {
        method: FitMethod::Adam,
        optimisation: adapt.optimisation_from(start.as_ref()),
        precision: precision.precision(),
        seed: Seed(*seed).named("adapt"),
    };
    let start = start.as_ref().unwrap_or(&conditioning.centre);
    Ok(fitter.fit(&sample, &[Individual { start, rows: 0..sample.windows.len() }], None)?.swap_remove(0))
}
