//! Maia-3 (CSSLab): a transformer over the squares that reads eight boards and both ratings. It predicts
//! on its own, takes a player's embedding in place of the mover's rating vector, or lies frozen under a network.

mod adapting;
mod file;
mod inputs;
mod network;
mod settings;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use burn::tensor::{Device, Tensor};
use playlike_chess::{Clock, Situation};
use playlike_core::stored::Format;
use playlike_core::{home, log_softmax};
use playlike_nn::tensors::{floats, padded, to_host};
use playlike_nn::{Embedding, ForwardContext, PackedWeights, ops};

use self::file::Maia3File;
use self::inputs::{Inputs, LegalMoves};
pub use self::settings::Maia3Settings;
use self::settings::released_name;
use super::seam::{Backbone, BackboneOutput, BackboneSpec, BasePrediction, CacheKey};
use crate::ModelError;

const FORMAT: Format = Format { name: "Maia-3 .pt", version: 1 };
/// The clocks' inputs are in this unit.
const SECONDS: f32 = 100.0;
/// Of boards times the tokens' width. The largest network then keeps about 1 GB for a backward pass.
const WIDTH_PER_PASS: usize = 16 * 1024;

/// Where the released networks are installed.
pub fn maia3_folder() -> io::Result<PathBuf> {
    Ok(home()?.join("maia3"))
}

#[derive(Clone)]
pub struct Maia3 {
    file: Arc<Maia3File>,
    packed: Option<Arc<PackedWeights>>,
    settings: Maia3Settings,
    /// In place of the mover's rating vector.
    player: Option<Embedding>,
    device: Device,
}

impl Maia3 {
    /// Whether `given` is a released network's name, or a file in their layout.
    pub fn is_at(given: &Path) -> bool {
        released_name(given).is_some() || Maia3File::is_at(given)
    }

    pub fn open(settings: &Maia3Settings, device: &Device) -> Result<Self, ModelError> {
        let path = match released_name(&settings.weights) {
            Some(name) => maia3_folder()?.join(name).with_added_extension("pt"),
            None => settings.weights.clone(),
        };
        if !path.is_file() {
            let size = released_name(&settings.weights).map_or("", |name| &name["maia3-".len()..]);
            return Err(ModelError::NotInstalled {
                what: "Maia-3",
                path,
                fetch: format!("maia3 {size}").trim().into(),
            });
        }
        let device = device.clone().without_autodiff();
        let mut file = Maia3File::read(&path, &device).map_err(|problem| FORMAT.unreadable(&path, problem))?;
        if file.reads_clocks && settings.time_control.is_none() {
            return Err(ModelError::NeedsClocks(path));
        }
        let packed = PackedWeights::on(&device);
        file.network = packed.iter().fold(file.network, |network, packed| packed.take_weights(network));
        Ok(Self { file: file.into(), packed, settings: settings.clone(), player: None, device })
    }

    fn context(&self) -> ForwardContext {
        ForwardContext::frozen(self.packed.clone())
    }

    fn boards_per_pass(&self) -> usize {
        (WIDTH_PER_PASS / self.file.network.norm.gamma.dims()[0]).clamp(1, 64)
    }

    fn clock_of(&self, situation: &Situation) -> Option<Clock> {
        let is_first_move = situation.past.is_whole_game() && situation.past.moves().len() < 2;
        let at_start = self.settings.time_control.filter(|_| is_first_move).map(|control| control.base);
        situation.clock.or(at_start).or(self.settings.clock)
    }

    fn inputs(&self, situations: &[&Situation]) -> Inputs {
        let Self { file, device, .. } = self;
        let clocks = self.settings.time_control.filter(|_| file.reads_clocks).map(|control| {
            let of = |each: &&Situation| [control.base, control.increment, self.clock_of(each).unwrap_or(control.base)];
            let values = situations.iter().flat_map(of).map(|time| time.seconds() as f32 / SECONDS);
            floats(values.collect(), [situations.len(), 3], device)
        });
        let opponents = file.ratings.of_all(situations.iter().map(|each| each.opponent_rating), device);
        Inputs { pieces: inputs::pieces(situations, file.history, device), clocks, opponents }
    }

    fn encode_in_one_pass(&self, asked: &[&Situation]) -> BackboneOutput {
        let (Self { file, device, .. }, ctx) = (self, &self.context());
        let situations = padded(asked, device);
        let movers = match &self.player {
            Some(Embedding(values)) => floats(values.clone(), [1, values.len()], device),
            None => file.ratings.of_all(situations.iter().map(|each| each.rating), device),
        };
        let (tokens, moves) =
            (file.network.tokens(&self.inputs(&situations), movers, ctx), LegalMoves::of(&situations, device));
        let (logits, results) =
            (file.network.policy(tokens.clone(), &moves, ctx), file.network.value(tokens.clone(), ctx));
        let (slots, logits, results) = (logits.dims()[1], to_host(logits), to_host(results));
        let rows = logits.chunks(slots).zip(moves.counts).zip(results.as_chunks().0).take(asked.len());
        let predictions = rows.map(|((logits, count), &results)| base_prediction(&logits[..count], results)).collect();
        BackboneOutput { squares: fold(tokens.narrow(0, 0, asked.len()), self.settings.channels.get()), predictions }
    }
}

/// The features are scaled to about unit size, as those of Maia-1's ensemble are.
fn base_prediction(logits: &[f32], [loss, draw, win]: [f32; 3]) -> BasePrediction {
    let logs = log_softmax(&Vec::from_iter(logits.iter().copied().map(f64::from)));
    let entropy: f64 = logs.iter().map(|log| -log * log.exp()).sum();
    let of_move = |&log: &f64| [(log / 2.0 + 2.0).max(-4.0) as f32, 4.0 * log.exp() as f32];
    BasePrediction {
        logits: logs.iter().map(|&log| log as f32).collect(),
        value: win - loss,
        draw: Some(draw),
        move_features: logs.iter().flat_map(of_move).collect(),
        context_features: vec![2.0 * (win - loss), 2.0 * draw, entropy as f32 - 1.5],
    }
}

/// `[B, 64, D]` to `[B, 64, C]`: each feature is the sum of every Cth, at the same variance.
fn fold(tokens: Tensor<3>, channels: usize) -> Tensor<3> {
    let [batch, squares, width] = tokens.dims();
    let folds = width.div_ceil(channels);
    let filler =
        (folds * channels > width).then(|| Tensor::zeros([batch, squares, folds * channels - width], &tokens.device()));
    let filled = Tensor::cat([tokens].into_iter().chain(filler).collect(), 2);
    filled.reshape([batch, squares, folds, channels]).sum_dim(2).squeeze_dim(2) / (folds as f64).sqrt()
}

impl Backbone for Maia3 {
    fn spec(&self) -> BackboneSpec {
        self.settings.spec()
    }

    fn encode(&self, situations: &[&Situation], _: &ForwardContext) -> BackboneOutput {
        let in_one_pass = |part| ops::chain(&self.device, || self.encode_in_one_pass(part));
        let parts = situations.chunks(self.boards_per_pass()).map(in_one_pass);
        let (squares, predictions): (Vec<_>, Vec<_>) = parts.map(|part| (part.squares, part.predictions)).unzip();
        BackboneOutput { squares: Tensor::cat(squares, 0), predictions: predictions.into_iter().flatten().collect() }
    }

    fn checksum(&self) -> Option<String> {
        Some(self.file.checksum.clone())
    }

    fn fingerprint(&self) -> Option<String> {
        let control = self.settings.time_control.filter(|_| self.file.reads_clocks);
        Some(format!("{} {}", self.file.checksum, control.map(String::from).unwrap_or_default()))
    }

    fn cache_key(&self, situation: &Situation) -> CacheKey {
        CacheKey::Situation(Situation {
            clock: situation.clock.filter(|_| self.file.reads_clocks),
            ..situation.without_conditions()
        })
    }

    fn check(&self, situation: &Situation) -> Result<(), ModelError> {
        match self.file.reads_clocks && self.clock_of(situation).is_none() {
            true => Err(ModelError::NeedsClocks(self.settings.weights.clone())),
            false => Ok(()),
        }
    }
}

impl fmt::Debug for Maia3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.settings.fmt(f)
    }
}
