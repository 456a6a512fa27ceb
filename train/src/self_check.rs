//! A quick proof that a device computes what the CPU does: one network's outputs, losses and
//! gradients on a whole batch.

use burn::tensor::{Device, Tensor};
use playlike_chess::shakmaty::{Chess, Position};
use playlike_chess::{Decision, GameId, Rating, Situation};
use playlike_core::seed::Seed;
use playlike_data::batches::Example;
use playlike_engine::device::Compute;
use playlike_engine::{Trainer, memory};
use playlike_model::Network;
use playlike_nn::ops::{Operation, Selection};
use playlike_nn::tensors::{floats, to_host};
use playlike_nn::{Dropout, ForwardContext, Precision, ops, tensors};
use rand::seq::IndexedRandom;
use serde::Serialize;

use crate::TrainError;
use crate::config::{Assignment, Config, Layers};
use crate::stages::{Examples, Imitation};

const SETTINGS: &str = "
population.batch_size = 32

[model]
embedding = 8
tower = { channels = 16, blocks = 1 }
transformer = { width = 32, blocks = 1, heads = 2, head_width = 16 }
";

#[derive(Debug, Serialize)]
pub struct SelfCheck {
    /// Of an untrained network, on the device.
    pub loss: f64,
    /// The largest relative difference from the CPU in f32, among the heads and the losses.
    pub outputs: f64,
    /// The same among the parameters' gradients.
    pub gradients: f64,
    pub passed: bool,
    /// How each operation is done at the checked precision.
    #[serde(skip)]
    pub operations: Vec<Selection>,
}

/// The most that outputs and gradients may differ. CUDA may multiply f32 in TF32, which keeps three
/// digits, and bf16 keeps two. Gradients differ more, because rounding switches some ReLUs.
fn tolerances(precision: Precision) -> [f64; 2] {
    match precision {
        Precision::F32 => [0.01, 0.15],
        Precision::Bf16 => [0.05, 0.4],
    }
}

/// `assignments` can change the model, its `precision`, and the population stage's batch.
pub fn self_check(compute: &Compute, assignments: &[Assignment]) -> Result<SelfCheck, TrainError> {
    let config = Config::resolve(&Layers::new("the self-check", SETTINGS.into(), assignments))?;
    compute.require(config.precision)?;
    let operations = Operation::ALL.map(|operation| operation.select(&compute.device, config.precision)).into();
    let mut found = Figures::on(&compute.device, config.precision, &config)?;
    let mut expected = Figures::on(&Device::flex(), Precision::F32, &config)?;
    // Puts the CPU's vector kernels to the test as well, which would otherwise only meet themselves.
    found.outputs.push(convolution(|x, weight| ops::conv3x3(x, weight, &ForwardContext::inference()), &compute.device));
    expected.outputs.push(convolution(ops::stock::conv3x3, &Device::flex()));

    let outputs = largest_difference(&found.outputs, &expected.outputs);
    let gradients = largest_difference(&found.gradients, &expected.gradients);
    let passed = [outputs, gradients].into_iter().zip(tolerances(config.precision)).all(|(each, most)| each <= most);
    Ok(SelfCheck { loss: found.outputs[0][0].into(), outputs, gradients, passed, operations })
}

struct Figures {
    /// Each loss, then each head's output for every position.
    outputs: Vec<Vec<f32>>,
    gradients: Vec<Vec<f32>>,
}

impl Figures {
    fn on(device: &Device, precision: Precision, config: &Config) -> Result<Self, TrainError> {
        let (architecture, settings) = (config.model.clone().unwrap_or_default(), config.population.optimisation());
        memory::guard("population", device, architecture.activations() * settings.examples_at_once(1) as u128, || {
            let examples =
                random_games(settings.batch_size.get(), config.model.clone().unwrap_or_default().rating_bins.count());
            let in_memory = Examples::InMemory(examples.clone(), Seed(0));
            let objective = Imitation::new(in_memory, config.population.loss, Dropout::default());
            let network = Network::new(&architecture, 0, device)?;
            let ctx = ForwardContext::inference().with_precision(precision);
            let heads = heads(&network, &examples[..settings.examples_at_once(1)], &ctx);
            let trainer = Trainer::new(&objective, network, settings, Seed(0))?.in_precision(precision);
            let (gradients, metrics) = trainer.gradients(&examples);
            let losses = metrics.read().into_iter().filter(|&(name, _)| name != "top1");
            Ok(Self {
                outputs: losses.map(|(_, loss)| vec![loss as f32]).chain(heads).collect(),
                gradients: gradients.0.into_values().map(to_host).collect(),
            })
        })
    }
}

fn heads(network: &Network, examples: &[Example], ctx: &ForwardContext) -> Vec<Vec<f32>> {
    let (architecture, situations) =
        (network.architecture(), Vec::from_iter(examples.iter().map(|each| &each.situation)));
    let bins = tensors::indices(examples.iter().map(|each| each.slots.map(|bin| bin as usize)), &network.device());
    let outputs = network.forward(&network.encode(&situations, ctx), network.skill_of_rows(bins), ctx);
    // Only the legal moves' logits, since devices leave room for different numbers of moves.
    let (logits, [_, classes]) = (to_host(outputs.policy.clone()), outputs.policy.dims());
    let rows = logits.chunks(classes).zip(situations);
    let legal = rows.flat_map(|(row, each)| architecture.classes(&each.position).into_iter().map(|class| row[class]));
    let side_info = network.heads.side_info(outputs.summary.clone(), ctx).map(to_host);
    [legal.collect(), to_host(network.value(&outputs, ctx))].into_iter().chain(side_info).collect()
}

fn largest_difference(found: &[Vec<f32>], expected: &[Vec<f32>]) -> f64 {
    let norm = |values: &mut dyn Iterator<Item = f32>| values.map(|value| f64::from(value).powi(2)).sum::<f64>().sqrt();
    let relative = |(found, expected): (&Vec<f32>, &Vec<f32>)| {
        norm(&mut found.iter().zip(expected).map(|(a, b)| a - b)) / norm(&mut expected.iter().copied()).max(1e-6)
    };
    // `abs` puts every NaN above the numbers, so that one cannot be passed over.
    found.iter().zip(expected).map(relative).map(f64::abs).max_by(f64::total_cmp).unwrap_or(f64::NAN)
}

fn convolution(operation: fn(Tensor<3>, Tensor<4>) -> Tensor<3>, device: &Device) -> Vec<f32> {
    let wave = |length: usize| (0..length).map(|index| (index as f32).sin()).collect();
    to_host(operation(floats(wave(64 * 20), [1, 64, 20], device), floats(wave(12 * 20 * 9), [12, 20, 3, 3], device)))
}

fn random_games(positions: usize, rating_bins: usize) -> Vec<Example> {
    let (mut position, mut rng) = (Chess::default(), Seed(0).rng());
    let example = |number: usize| {
        if position.is_game_over() {
            position = Chess::default();
        }
        let played = *position.legal_moves().choose(&mut rng).expect("the game is not over");
        let situation = Situation::new(position.clone(), Rating(1500), Rating(1500));
        position.play_unchecked(played);
        let decision = Decision {
            situation,
            played,
            think_time: None,
            outcome: Some((number % 3) as i8 - 1),
            game: GameId(0),
            ply: 0,
        };
        Example::new(&decision, [number % rating_bins, rating_bins / 2].map(|row| row as u32))
    };
    (0..positions).map(example).collect()
}
