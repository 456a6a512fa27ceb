//! The whole recipe in a domain without chess. A diner picks one of some dishes, each of which has E flavours,
//! by a softmax of those flavours weighted by the diner's embedding.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::ops::Range;

use burn::tensor::{Device, Tensor};
use playlike_core::seed::Seed;
use playlike_core::{Shard, softmax};
use playlike_engine::Trainer;
use playlike_engine::settings::{Optimisation, Schedule};
use playlike_nn::ops::{self, Target};
use playlike_nn::tensors::floats;
use playlike_nn::{
    Conditioned, Embedding, ForwardContext, Matcher, MatcherArchitecture, Precision, Size, TransformerSizes,
};
use playlike_recipe::{
    EmbeddingFitter, FeatureTable, FitMethod, Individual, LearnedPrior, Matching, ObservationSet, Prototypes,
};
use rand::RngExt;
use rand::seq::IndexedRandom;

const DISHES: usize = 5;
const E: usize = 8;
const PROTOTYPES: usize = 6;
const PRIOR: LearnedPrior = LearnedPrior { enabled: true, strength: 1.0, shrinkage: 0.1, matcher_share: 1.0 };

/// Each with its dishes' flavours, and the dish that was picked.
#[derive(Default)]
struct Meals(Vec<([[f32; E]; DISHES], usize)>);

impl Meals {
    fn add(&mut self, Embedding(diner): &Embedding, count: usize) -> Range<usize> {
        let rows = self.0.len()..self.0.len() + count;
        let mut rng = Seed(rows.start as u64).rng();
        for _ in rows.clone() {
            let dishes = [(); DISHES].map(|()| [(); E].map(|()| rng.random_range(-1.0..1.0)));
            let logits = dishes.map(|dish: [f32; E]| dish.iter().zip(diner).map(|(a, b)| f64::from(a * b)).sum());
            let chances = Vec::from_iter(softmax(&logits).into_iter().enumerate());
            self.0.push((dishes, chances.choose_weighted(&mut rng, |&(_, chance)| chance).unwrap().0));
        }
        rows
    }
}

impl Conditioned for Meals {
    fn device(&self) -> Device {
        Device::flex()
    }

    fn losses(&self, rows: &[usize], embeddings: Tensor<2>, _: &ForwardContext) -> Tensor<1> {
        let flavours = rows.iter().flat_map(|&row| self.0[row].0).flatten().collect();
        let logits =
            (floats(flavours, [rows.len(), DISHES, E], &self.device()) * embeddings.unsqueeze_dim(1)).sum_dim(2);
        let targets = Vec::from_iter(rows.iter().map(|&row| Target { chosen: self.0[row].1, among: None }));
        ops::negative_log_likelihoods(logits.squeeze_dim(2), &targets)
    }
}

/// The flavours of the dish that was picked.
impl FeatureTable for &Meals {
    type Matcher = Matcher;

    fn gather(&self, sets: &[&[usize]]) -> Tensor<3> {
        let picked = sets.concat().into_iter().flat_map(|row| self.0[row].0[self.0[row].1]).collect();
        floats(picked, [sets.len(), sets[0].len(), E], &Device::flex())
    }
}

/// On a circle in the first two flavours. Nobody minds the others.
fn diner(turn: f32) -> Embedding {
    let (sine, cosine) = (std::f32::consts::TAU * turn / PROTOTYPES as f32).sin_cos();
    Embedding([3.0 * cosine, 3.0 * sine].into_iter().chain([0.0; E - 2]).collect())
}

fn distance(Embedding(one): &Embedding, Embedding(other): &Embedding) -> f32 {
    one.iter().zip(other).map(|(a, b)| (a - b).powi(2)).sum::<f32>().sqrt()
}

fn optimisation(steps: u64, batch: usize, learning_rate: f64) -> Optimisation {
    let batch_size = NonZeroUsize::new(batch).unwrap();
    let (steps, micro_batch_size, schedule) = (Some(steps), batch_size, Schedule::Cosine);
    Optimisation {
        epochs: 1.0,
        steps,
        batch_size,
        micro_batch_size,
        learning_rate,
        weight_decay: 0.0,
        warmup_steps: 0,
        schedule,
        clip_norm: 0.0,
    }
}

fn fitter(method: FitMethod) -> EmbeddingFitter {
    EmbeddingFitter { method, optimisation: optimisation(150, 256, 0.1), precision: Precision::F32, seed: Seed(1) }
}

#[test]
fn both_methods_recover_planted_individuals() {
    let (mut meals, planted, origin) = (Meals::default(), [0.5, 3.2].map(diner), Embedding(vec![0.0; E]));
    let individuals = planted.each_ref().map(|each| Individual { start: &origin, rows: meals.add(each, 2000) });
    for method in [FitMethod::Newton, FitMethod::Adam] {
        let fitted = fitter(method).fit(&meals, &individuals, None).unwrap();
        assert!(
            fitted.iter().zip(&planted).all(|(fitted, planted)| distance(fitted, planted) < 0.4),
            "{method:?}: {fitted:?}"
        );
    }
}

#[test]
fn prototypes_make_twenty_observations_go_further() {
    let (mut meals, origin) = (Meals::default(), Embedding(vec![0.0; E]));
    let prototypes = Prototypes::new((0..PROTOTYPES).map(|number| (diner(number as f32), origin.clone())));
    let mut split = |count| {
        let pool = |prototype| ObservationSet { prototype, rows: meals.add(&diner(prototype as f32), count).collect() };
        Vec::from_iter((0..PROTOTYPES).map(pool))
    };
    let (training, validation) = (split(400), split(100));
    let newcomers = Vec::from_iter((0..12).map(|number| diner(number as f32 / 2.0 + 0.25)));
    let rows = Vec::from_iter(newcomers.iter().map(|each| meals.add(each, 20)));

    let matching = Matching {
        table: &meals,
        training,
        validation,
        set_size: 20,
        dropout: 0.0,
        seed: Seed(2),
        part: Shard::default(),
    };
    let [width, one] = [16, 1].map(Size::of);
    let transformer = TransformerSizes { width, blocks: one, heads: one, head_width: width, feed_forward: None };
    let matcher =
        Matcher::new(&MatcherArchitecture { moves: Size::of(20), transformer }, E, PROTOTYPES, 3, &Device::flex());
    let mut trainer = Trainer::new(&matching, matcher, optimisation(100, 32, 0.01), Seed(4)).unwrap();
    trainer.run(|_, _| Ok(ControlFlow::Continue(()))).unwrap();
    let top1 = trainer.evaluate(&matching.validation_sets(120)).read()[1].1;
    assert!(top1 > 0.8, "{top1}, where chance is 0.17");

    let init = |rows: &Range<usize>| {
        let logits = trainer.module().logits(rows.len(), |sets| {
            let sets =
                Vec::from_iter(sets.iter().map(|set| Vec::from_iter(set.iter().map(|place| rows.start + place))));
            (&meals).gather(&Vec::from_iter(sets.iter().map(Vec::as_slice)))
        });
        prototypes.init(&logits, 2, 1.0, origin.clone(), PRIOR).prior_mean
    };
    let mean_error = |starts: Vec<Embedding>, prior| {
        let individuals =
            Vec::from_iter(starts.iter().zip(&rows).map(|(start, rows)| Individual { start, rows: rows.clone() }));
        let fitted = fitter(FitMethod::Newton).fit(&meals, &individuals, Some(prior)).unwrap();
        fitted.iter().zip(&newcomers).map(|(fitted, planted)| distance(fitted, planted)).sum::<f32>() / 12.0
    };
    let matched = mean_error(rows.iter().map(init).collect(), prototypes.precision(PRIOR));
    // A sphere with the same total variance.
    let unmatched = mean_error(vec![origin.clone(); 12], playlike_recipe::DMatrix::identity(E, E) * (E as f64 / 9.0));
    assert!(matched < 0.8 * unmatched && matched < 1.4, "{matched} against {unmatched}");
}
