//! Training the matcher to tell which prototype made a set of observations.

use std::num::NonZeroUsize;

use burn::module::Module;
use burn::nn::Linear;
use burn::tensor::Tensor;
use playlike_core::Shard;
use playlike_core::batches::{Batch, Cursor};
use playlike_core::seed::Seed;
use playlike_engine::{EngineError, Loss, Objective};
use playlike_nn::ops::{self, Target};
use playlike_nn::{Dropout, ForwardContext, Matcher};
use rand::RngExt;
use rand::seq::IndexedRandom;

pub trait SetClassifier: Module + Sync {
    /// From `[B, H, F]` features, the `[B, I]` logits of I prototypes.
    fn classify(&self, sets: Tensor<3>, ctx: &ForwardContext) -> Tensor<2>;
}

impl SetClassifier for Matcher {
    fn classify(&self, sets: Tensor<3>, ctx: &ForwardContext) -> Tensor<2> {
        self.forward(sets, ctx)
    }
}

/// Logistic regression on a set's mean, for many features and few sets, which a transformer would learn by heart.
impl SetClassifier for Linear {
    fn classify(&self, sets: Tensor<3>, ctx: &ForwardContext) -> Tensor<2> {
        ops::linear(sets.mean_dim(1).squeeze_dim(1), self, ctx)
    }
}

/// What the matcher is shown of each observation: F numbers, found by the observation's row.
pub trait FeatureTable: Sync {
    /// The kind of matcher that suits these features.
    type Matcher: SetClassifier;

    /// `[B, H, F]`, for B sets of H rows each.
    fn gather(&self, sets: &[&[usize]]) -> Tensor<3>;
}

/// Some observations of one prototype.
#[derive(Clone)]
pub struct ObservationSet {
    pub prototype: usize,
    pub rows: Vec<usize>,
}

pub struct Matching<T> {
    pub table: T,
    /// For each split, the prototypes that have observations in it, with all of those.
    pub training: Vec<ObservationSet>,
    pub validation: Vec<ObservationSet>,
    /// H: how many observations an example has.
    pub set_size: usize,
    pub dropout: f64,
    pub seed: Seed,
    /// This rank's part of each batch.
    pub part: Shard,
}

impl<T> Matching<T> {
    /// Examples from the validation split, taking the prototypes in turn.
    pub fn validation_sets(&self, count: usize) -> Vec<ObservationSet> {
        let pools = self.validation.iter().cycle().take(count);
        pools.zip(0..).map(|(pool, number)| self.draw(pool, Seed(0).nth(number))).collect()
    }

    fn draw(&self, pool: &ObservationSet, seed: Seed) -> ObservationSet {
        let mut rng = seed.rng();
        let rows = (0..self.set_size).filter_map(|_| pool.rows.choose(&mut rng).copied()).collect();
        ObservationSet { prototype: pool.prototype, rows }
    }
}

impl<T: FeatureTable> Objective for Matching<T> {
    type Module = T::Matcher;
    type Example = ObservationSet;

    fn epoch_size(&self) -> Result<usize, EngineError> {
        Ok(self.training.iter().map(|pool| pool.rows.len()).sum::<usize>().div_ceil(self.set_size))
    }

    /// Every prototype is drawn equally often, so that the matcher does not favour the prolific.
    fn batches(
        &self,
        size: NonZeroUsize,
        start: Cursor,
    ) -> impl Iterator<Item = Result<Batch<ObservationSet>, EngineError>> {
        (start.offset..).step_by(size.get()).map(move |first| {
            let set = |number: usize| {
                let seed = self.seed.nth(number as u64);
                self.draw(&self.training[seed.named("prototype").rng().random_range(0..self.training.len())], seed)
            };
            let examples = self.part.range_of(size.get()).map(|place| set(first + place)).collect();
            Ok(Batch { examples, next: Cursor { offset: first + size.get(), ..start } })
        })
    }

    fn loss(&self, matcher: &T::Matcher, sets: &[ObservationSet], ctx: &ForwardContext) -> Loss {
        let features = self.table.gather(&Vec::from_iter(sets.iter().map(|set| &set.rows[..])));
        let targets = Vec::from_iter(sets.iter().map(|set| Target { chosen: set.prototype, among: None }));
        let (total, top1) = ops::cross_entropy(matcher.classify(features, ctx), &targets);
        Loss { total, parts: vec![("top1", top1)] }
    }

    fn context(&self, seed: Seed) -> ForwardContext {
        ForwardContext::training(Dropout { tower: 0.0, transformer: self.dropout }, seed.0)
    }
}
