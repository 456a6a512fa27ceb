//! A quick proof that a device computes what the CPU does: one small network's loss, outputs and
//! gradients on a whole batch.

use burn::tensor::{Device, Tensor};
use playlike_data::batches::Example;
use playlike_data::seed::Seed;
use playlike_encoding::shakmaty::{Chess, Position};
use playlike_encoding::{Decision, GameId, Rating, Situation};
use playlike_model::inputs::{floats, to_host};
use playlike_model::{Dropout, Network, ops};
use rand::seq::IndexedRandom;
use serde::Serialize;

use crate::TrainError;
use crate::config::{Config, Layers};
use crate::stages::{Examples, Imitation};
use crate::trainer::Trainer;

/// CUDA may multiply in TF32, which keeps three digits.
const TOLERANCE: f64 = 2e-2;
const POSITIONS: u16 = 32;
const SMALL_NETWORK: &str = "
[model]
embedding = 8
tower = { channels = 16, blocks = 1 }
transformer = { width = 32, blocks = 1, heads = 2, head_width = 16 }
";

#[derive(Debug, Serialize)]
pub struct SelfCheck {
    /// Of an untrained network, on the device.
    pub loss: f64,
    /// The largest relative difference from the CPU, among the losses and the gradient tensors.
    pub difference: f64,
    pub passed: bool,
}

pub fn self_check(device: &Device) -> Result<SelfCheck, TrainError> {
    let [mut found, mut expected] = [figures(device)?, figures(&Device::flex())?];
    // Puts the CPU's vector kernels to the test as well, which would otherwise only meet themselves.
    found.push(convolution(ops::conv3x3, device));
    expected.push(convolution(ops::stock::conv3x3, &Device::flex()));
    let norm = |values: &mut dyn Iterator<Item = f32>| values.map(|value| f64::from(value).powi(2)).sum::<f64>().sqrt();
    let relative = |(found, expected): (&Vec<f32>, &Vec<f32>)| {
        norm(&mut found.iter().zip(expected).map(|(a, b)| a - b)) / norm(&mut expected.iter().copied()).max(1e-6)
    };
    // `abs` puts every NaN above the numbers, so that one cannot be passed over.
    let difference = found.iter().zip(&expected).map(relative).map(f64::abs).max_by(f64::total_cmp).unwrap_or(f64::NAN);
    Ok(SelfCheck { loss: found[0][0].into(), difference, passed: difference <= TOLERANCE })
}

/// Each loss, then each gradient.
fn figures(device: &Device) -> Result<Vec<Vec<f32>>, TrainError> {
    let config = Config::resolve(&Layers::new("the self-check", SMALL_NETWORK.into(), &[]))?;
    let examples = random_game();
    let objective = Imitation {
        examples: Examples::InMemory(examples.clone(), Seed(0)),
        weights: config.population.loss,
        dropout: Dropout::default(),
        embedding_rate_factor: 1.0,
    };
    let network = Network::new(&config.model.unwrap_or_default(), 0, device);
    let (gradients, readings) =
        Trainer::new(&objective, network, config.population.optimisation(), Seed(0))?.gradients(&examples);
    let losses = readings.read().into_iter().filter(|&(name, _)| name != "top1").map(|(_, loss)| vec![loss as f32]);
    Ok(losses.chain(gradients.0.into_values().map(to_host)).collect())
}

fn convolution(operation: fn(Tensor<3>, Tensor<4>) -> Tensor<3>, device: &Device) -> Vec<f32> {
    let wave = |length: usize| (0..length).map(|index| (index as f32).sin()).collect();
    to_host(operation(floats(wave(64 * 20), [1, 64, 20], device), floats(wave(12 * 20 * 9), [12, 20, 3, 3], device)))
}

fn random_game() -> Vec<Example> {
    let (mut position, mut rng) = (Chess::default(), Seed(0).rng());
    let example = |ply: u16| {
        let played = *position.legal_moves().choose(&mut rng)?;
        let situation = Situation { position: position.clone(), rating: Rating(1500), opponent_rating: Rating(1500) };
        position.play_unchecked(played);
        let decision = Decision { situation, played, outcome: Some((ply % 3) as i8 - 1), game: GameId(0), ply };
        Some(Example::new(&decision, [u32::from(ply % 11), 5]))
    };
    (0..POSITIONS).map_while(example).collect()
}
