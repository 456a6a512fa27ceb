//! The training loop against PyTorch's, and its own properties.

use std::ops::ControlFlow;
use std::path::Path;

use burn::tensor::Device;
use playlike_chess::{GameId, MoveIndex, Planes, Rating, Situation};
use playlike_core::batches::{Batch, Cursor};
use playlike_core::seed::Seed;
use playlike_data::batches::Example;
use playlike_engine::settings::{Optimisation, Schedule};
use playlike_engine::{EngineError, Gradients, Loss, Objective, StepMetrics, Trainer, clipping_factor};
use playlike_model::{ChessModel, Network};
use playlike_nn::tensors::to_host;
use playlike_nn::{Dropout, ForwardContext, Weights};
use playlike_train::config::LossWeights;
use playlike_train::stages::{Examples, Imitation};
use serde_json::Value;

fn golden_network() -> Network {
    ChessModel::load(Path::new("../tests/data/maia2/model.pt"), &Device::flex()).unwrap().network
}

fn golden_examples() -> Vec<Example> {
    let rows: Vec<Value> = serde_json::from_str(include_str!("../../tests/data/maia2/expected.json")).unwrap();
    let example = |row: &Value| {
        let number = |key: &str| row[key].as_u64().unwrap();
        let list = |key: &str| serde_json::from_value::<Vec<usize>>(row[key].clone()).unwrap();
        let mut planes = Planes([0; Planes::COUNT]);
        list("input_cells_training").into_iter().for_each(|cell| planes.0[cell / 64] |= 1 << (cell % 64));
        Example {
            // The paper's architecture reads only the planes.
            situation: Situation::new(Default::default(), Rating(1500), Rating(1500)),
            planes,
            slots: [number("bin_self") as u32, number("bin_oppo") as u32],
            played: MoveIndex::new(number("played_index") as u16).unwrap(),
            side_info: list("side_info_indices").into_iter().collect(),
            outcome: Some((number("id") % 3) as i8 - 1),
            game: GameId(0),
            teacher: None,
            ply: 0,
        }
    };
    rows.iter().map(example).collect()
}

/// Maia-2's losses on the golden rows, with batch norm's statistics fixed.
fn imitation() -> Imitation {
    let weights = LossWeights { side_info: 1.0, value: 1.0, mask_illegal: false, label_smoothing: None };
    Imitation::new(Examples::InMemory(golden_examples(), Seed(0)), weights, Dropout::default())
}

/// The same with the batch's own statistics, as in the population stage.
struct WithBatchStatistics(Imitation);

impl Objective for WithBatchStatistics {
    type Module = Network;
    type Example = Example;

    fn epoch_size(&self) -> Result<usize, EngineError> {
        self.0.epoch_size()
    }

    fn batches(
        &self,
        size: std::num::NonZeroUsize,
        start: Cursor,
    ) -> impl Iterator<Item = Result<Batch<Example>, EngineError>> {
        self.0.batches(size, start)
    }

    fn loss(&self, network: &Network, examples: &[Example], ctx: &ForwardContext) -> Loss {
        self.0.loss(network, examples, ctx)
    }

    fn context(&self, seed: Seed) -> ForwardContext {
        ForwardContext::training(Dropout::default(), seed.0)
    }
}

fn maia2_settings() -> Optimisation {
    Optimisation {
        epochs: 1.0,
        steps: None,
        batch_size: 64.try_into().unwrap(),
        micro_batch_size: 64.try_into().unwrap(),
        learning_rate: 1e-4,
        weight_decay: 1e-5,
        warmup_steps: 0,
        schedule: Schedule::Constant,
        clip_norm: 0.0,
    }
}

fn reading(metrics: &StepMetrics, name: &str) -> f64 {
    metrics.read().into_iter().find(|&(each, _)| each == name).unwrap().1
}

fn norm(values: &[f32]) -> f64 {
    values.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>().sqrt()
}

fn joined(gradients: &Gradients) -> Vec<f32> {
    gradients.0.values().cloned().flat_map(to_host).collect()
}

#[test]
fn losses_gradients_statistics_and_one_step_are_pytorchs() {
    let golden: Value = serde_json::from_str(include_str!("../../tests/data/maia2/train_step.json")).unwrap();
    let (objective, examples) = (WithBatchStatistics(imitation()), golden_examples());
    let trainer = || Trainer::new(&objective, golden_network(), maia2_settings(), Seed(0)).unwrap();
    let assert_losses = |metrics: &StepMetrics, key: &str, tolerance: f64| {
        for (name, expected) in golden[key].as_object().unwrap() {
            let ours = reading(metrics, name);
            assert!((ours - expected.as_f64().unwrap()).abs() < tolerance, "{key}, {name}: {ours} against {expected}");
        }
    };

    let (gradients, _) = trainer().gradients(&examples);
    assert_eq!(gradients.0.len(), 66);
    for (name, expected) in golden["grad_l2"].as_object().unwrap() {
        let ours = norm(&to_host(gradients.0[&playlike_model::name_of_maia2_tensor(name)].clone()));
        assert!((ours / expected.as_f64().unwrap() - 1.0).abs() < 1e-4, "{name}: {ours} against {expected}");
    }

    let mut trainer = trainer();
    assert_losses(&trainer.learn_from(&examples), "losses", 1e-5);
    let weights = Weights::of(&trainer.module());
    for statistic in ["running_mean", "running_var"] {
        let expected: Vec<f32> = serde_json::from_value(golden[format!("bn1_{statistic}")].clone()).unwrap();
        let ours = &weights.0[&format!("tower.stem.{statistic}")].values;
        assert!(ours.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-5), "{ours:?} against {expected:?}");
    }
    // Adam's first step follows each gradient's sign, which rounding decides where it is near 0.
    assert_losses(&trainer.gradients(&examples).1, "losses_after_one_step", 5e-5);
}

#[test]
fn micro_batches_add_up_to_the_whole_batch() {
    let objective = imitation();
    let [(whole, whole_loss), (parts, parts_loss)] = [64, 23].map(|size: usize| {
        let settings = Optimisation { micro_batch_size: size.try_into().unwrap(), ..maia2_settings() };
        let (gradients, metrics) =
            Trainer::new(&objective, golden_network(), settings, Seed(0)).unwrap().gradients(&golden_examples());
        (joined(&gradients), reading(&metrics, "loss"))
    });
    let difference: Vec<f32> = whole.iter().zip(&parts).map(|(a, b)| a - b).collect();
    assert!(norm(&difference) < 1e-5 * norm(&whole));
    assert!((whole_loss - parts_loss).abs() < 1e-5);
}

#[test]
fn clipping_scales_all_gradients_by_their_joint_norm() {
    let objective = imitation();
    let (gradients, _) =
        Trainer::new(&objective, golden_network(), maia2_settings(), Seed(0)).unwrap().gradients(&golden_examples());
    let reported = f64::from(to_host(gradients.norm())[0]);
    assert!((reported / norm(&joined(&gradients)) - 1.0).abs() < 1e-4);
    for (limit, factor) in [(2.0 * reported, 1.0), (0.0, 1.0), (reported / 4.0, 0.25)] {
        assert!((to_host(clipping_factor(gradients.norm(), limit))[0] - factor).abs() < 1e-6, "limit {limit}");
    }

    // Adam's first step ignores the gradient's size, until that falls below its epsilon.
    let change = |clip_norm| {
        let settings = Optimisation { clip_norm, weight_decay: 0.0, ..maia2_settings() };
        let mut trainer = Trainer::new(&objective, golden_network(), settings, Seed(0)).unwrap();
        trainer.learn_from(&golden_examples());
        let [before, after] =
            [golden_network(), trainer.module()].map(|network| Weights::of(&network).0["ratings"].values.clone());
        norm(&Vec::from_iter(after.iter().zip(before).map(|(after, before)| after - before)))
    };
    assert!(change(1e-12) < 0.01 * change(0.0));
}

#[test]
fn a_network_learns_one_batch_by_heart() {
    let sizes = "embedding = 4\ntower = { channels = 8, blocks = 1 }\ntransformer = { width = 32, blocks = 1, heads = 2, head_width = 8 }";
    let network = Network::new(&toml::from_str(sizes).unwrap(), 0, &Device::flex()).unwrap();
    let objective = WithBatchStatistics(imitation());
    let settings = Optimisation {
        steps: Some(120),
        learning_rate: 0.01,
        warmup_steps: 10,
        schedule: Schedule::Cosine,
        ..maia2_settings()
    };
    let mut trainer = Trainer::new(&objective, network, settings, Seed(0)).unwrap();
    let before = trainer.evaluate(&golden_examples());
    trainer.run(|_, _| Ok(ControlFlow::Continue(()))).unwrap();
    let after = trainer.evaluate(&golden_examples());
    assert!(reading(&before, "top1") < 0.1 && reading(&after, "top1") > 0.8, "{:?}", after.read());
}
