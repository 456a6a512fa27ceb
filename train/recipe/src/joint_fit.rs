//! Fitting many people's embeddings at once, by [`Newton`]'s method.
//!
//! Each observation is given a copy of its owner's embedding. So a batch can mix people freely, and the
//! backward pass gives every observation's own gradient, which the method takes its curvature from.

use std::iter::StepBy;
use std::num::NonZeroUsize;
use std::ops::Range;

use burn::tensor::Tensor;
use nalgebra::DMatrix;
use playlike_nn::tensors::{floats, padded, to_host};
use playlike_nn::{Conditioned, Embedding, ops};

use crate::newton::{Evaluation, Newton};
use crate::widening::widening;

/// A search begins on a sample of at least so many observations, and goes on to samples that are
/// [`GROWTH`] times as large. So most steps are cheap, however long the history.
const FIRST_SAMPLE: usize = 1000;
const GROWTH: usize = 4;

#[derive(Clone)]
pub struct Individual<'a> {
    /// Also the mean of any prior.
    pub start: &'a Embedding,
    /// Their observations, of which there must be one at least.
    pub rows: Range<usize>,
}

pub struct JointFit<'a> {
    /// Everyone's.
    pub observations: &'a dyn Conditioned,
    /// The most observations on the device at once.
    pub micro_batch_size: NonZeroUsize,
    /// The precision of a Gaussian prior around each start.
    pub prior: DMatrix<f64>,
    /// The most steps that a search takes, on each sample and on all of the observations.
    pub steps: u64,
    /// A mean loss to stop at, in place of stopping when little is left to gain.
    pub goal: Option<f64>,
}

pub struct Fitted {
    pub embedding: Embedding,
    /// Mean cross-entropies, without the prior. The first is on the first sample.
    pub starting_loss: f64,
    pub loss: f64,
    /// Passes over a sample.
    pub passes: u64,
}

struct Search<'a> {
    fit: &'a JointFit<'a>,
    newton: Newton,
    rows: Range<usize>,
    /// The sample is every `stride`th observation.
    stride: usize,
    passes_of_sample: u64,
    passes: u64,
    starting_loss: Option<f64>,
}

impl<'a> Search<'a> {
    fn new(fit: &'a JointFit, Individual { start: Embedding(start), rows }: &Individual) -> Self {
        let stride = GROWTH.pow((rows.len() / FIRST_SAMPLE).max(1).ilog(GROWTH));
        let newton = Newton::new(start, fit.prior.clone(), fit.tolerance(rows.len() / stride));
        Self { fit, newton, rows: rows.clone(), stride, passes_of_sample: 0, passes: 0, starting_loss: None }
    }

    fn sample(&self) -> StepBy<Range<usize>> {
        self.rows.clone().step_by(self.stride)
    }

    fn best(&self) -> Option<(Vec<f32>, f64)> {
        self.newton.best().map(|(point, loss)| (point, loss / self.sample().len() as f64))
    }

    fn trial(&self) -> Option<Vec<f32>> {
        let has_arrived = self.best().zip(self.fit.goal).is_some_and(|((_, loss), goal)| loss <= goal);
        self.newton.trial().filter(|_| !has_arrived && self.passes_of_sample <= self.fit.steps)
    }

    fn observe(&mut self, evaluation: Evaluation) {
        self.newton.observe(evaluation);
        self.starting_loss = self.starting_loss.or(self.best().map(|(_, loss)| loss));
        (self.passes, self.passes_of_sample) = (self.passes + 1, self.passes_of_sample + 1);
        if self.stride > 1 && self.trial().is_none() {
            (self.stride, self.passes_of_sample) = (self.stride / GROWTH, 0);
            self.newton.carry_over(self.fit.tolerance(self.sample().len()));
        }
    }

    fn fitted(self) -> Option<Fitted> {
        let (point, loss) = self.best()?;
        Some(Fitted { embedding: Embedding(point), starting_loss: self.starting_loss?, loss, passes: self.passes })
    }
}

impl JointFit<'_> {
    /// For each individual, the fit; or `None` if their loss is not a number.
    pub fn run(&self, individuals: &[Individual]) -> Vec<Option<Fitted>> {
        let mut searches = Vec::from_iter(individuals.iter().map(|each| Search::new(self, each)));
        loop {
            let (active, trials): (Vec<_>, Vec<_>) =
                searches.iter_mut().filter_map(|search| search.trial().map(|trial| (search, trial))).unzip();
            if active.is_empty() {
                return searches.into_iter().map(Search::fitted).collect();
            }
            let rows = active
                .iter()
                .zip(&trials)
                .flat_map(|(search, trial)| search.sample().map(move |row| (trial.as_slice(), row)));
            let (losses, gradients) = self.evaluate(&Vec::from_iter(rows));
            let (mut first, width) = (0, trials[0].len());
            for search in active {
                let end = first + search.sample().len();
                search.observe(Evaluation::of_terms(&losses[first..end], &gradients[first * width..end * width]));
                first = end;
            }
        }
    }

    /// By how much the prior is too narrow for this individual's first sample: 1 if it is not.
    pub fn widening(&self, individual: &Individual) -> f64 {
        let rows = Search::new(self, individual).sample().map(|row| (individual.start.0.as_slice(), row));
        let (losses, gradients) = self.evaluate(&Vec::from_iter(rows));
        widening(&Evaluation::of_terms(&losses, &gradients), &self.prior)
    }

    /// The least gain in the summed loss that is worth a step. Chance alone moves the sum by more than
    /// the first term, and the second is a ten-thousandth of the perplexity.
    fn tolerance(&self, observations: usize) -> f64 {
        if self.goal.is_some() { 0.0 } else { 0.5 + 1e-4 * observations as f64 }
    }

    /// Each row's loss, and its `[rows, E]` gradient. The device is waited for once, at the end.
    fn evaluate(&self, rows: &[(&[f32], usize)]) -> (Vec<f32>, Vec<f32>) {
        let (device, size) = (self.observations.device(), self.micro_batch_size.get());
        let micro_batch = |rows: &[_]| {
            let filled = padded(rows, &device);
            self.losses_and_gradients(&filled[..filled.len().min(size)]).narrow(0, 0, rows.len())
        };
        let results = ops::chain(&device, || to_host(Tensor::cat(rows.chunks(size).map(micro_batch).collect(), 0)));
        let by_row = results.chunks(results.len() / rows.len());
        (by_row.clone().map(|row| row[0]).collect(), by_row.flat_map(|row| &row[1..]).copied().collect())
    }

    /// `[B, 1 + E]`. Always in f32, since the search turns on small differences between losses.
    fn losses_and_gradients(&self, rows: &[(&[f32], usize)]) -> Tensor<2> {
        let copies = rows.iter().flat_map(|&(embedding, _)| embedding).copied().collect();
        let embeddings = floats(copies, [rows.len(), rows[0].0.len()], &self.observations.device());
        let embeddings = Tensor::from_inner(embeddings).require_grad();
        let rows = Vec::from_iter(rows.iter().map(|&(_, row)| row));
        let losses = self.observations.losses(&rows, embeddings.clone(), &self.observations.context());
        let gradients = embeddings.grad(&losses.clone().sum().backward()).expect("the loss depends on the embeddings");
        Tensor::cat(vec![losses.without_autodiff().unsqueeze_dim(1), gradients], 1)
    }
}
