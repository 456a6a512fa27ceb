//! The steps that run a network.

use std::collections::HashSet;
use std::hint::black_box;

use playlike_chess::shakmaty::fen::Fen;
use playlike_chess::shakmaty::uci::UciMove;
use playlike_chess::shakmaty::{CastlingMode, EnPassantMode};
use playlike_chess::{Decision, Planes, Predictor, Situation};
use playlike_core::batches::Cursor;
use playlike_core::seed::Seed;
use playlike_engine::device::DeviceChoice;
use playlike_engine::{Objective, Trainer, memory};
use playlike_model::{Adaptable, ChessModel, Frozen};
use playlike_recipe::{FitError, FitMethod, Individual, JointFit};
use serde_json::json;

use super::{Bench, Step, Timing};
use crate::TrainError;
use crate::config::Config;
use crate::models::load_network;
use crate::stages::{Examples, Imitation, PlayerFitter, Prior};

pub const PREDICTION_BATCH: usize = 256;
/// As many as the peers of `benchmarks/compare` are allowed.
const MOST_STEPS_TO_A_GOAL: u64 = 300;

impl Bench<'_> {
    fn untrained(&self, config: &Config) -> Result<ChessModel, TrainError> {
        Ok(ChessModel::random(&config.model.clone().unwrap_or_default(), 0, &self.compute.device)?)
    }

    /// Whole steps, from the dataset to the updated weights.
    pub(super) fn train(&self, step: Step, config: &Config) -> Result<Timing, TrainError> {
        let (network, settings) = (self.untrained(config)?.network, &config.population);
        let architecture = network.architecture().clone();
        let stream = self.workload.stream(config)?;
        let objective = Imitation::new(Examples::Streamed(stream.into()), settings.loss, settings.dropout);
        let parameters = ChessModel::parameters(&network);
        let mut trainer =
            Trainer::new(&objective, network, settings.optimisation(), Seed(0))?.in_precision(config.precision);
        let mut batches = objective.batches(settings.batch_size, Cursor::default());
        let mut latest = None;
        let floats = architecture.activations() * settings.optimisation().examples_at_once(1) as u128;
        let (timing, loss) = memory::guard("population", &self.compute.device, floats, || {
            let timing = self.measure(step, "positions", || {
                latest = Some(trainer.learn_from(&batches.next().expect("batches are endless")?.examples));
                Ok(settings.batch_size.get())
            })?;
            Ok::<_, TrainError>((timing, latest.take().map(|metrics| metrics.read()[0].1)))
        })?;

        let rate = timing.rate;
        // Two operations for each multiplication, and a backward pass of twice the forward one's.
        let gflops = |multiplications: u128| 6.0 * multiplications as f64 * rate / 1e9;
        let is_winograd = self.compute.kind == DeviceChoice::Cpu;
        let saved = if is_winograd { architecture.backbone().multiplications * 3 / 4 } else { 0 };
        Ok(timing
            .with("gflops", gflops(architecture.multiplications() - saved))
            .with("direct_gflops", gflops(architecture.multiplications()))
            .with("architecture", json!(architecture))
            .with("parameters", parameters)
            .with("batch_size", settings.batch_size.get())
            .with("precision", config.precision.to_string())
            .with("loss", loss))
    }

    /// From FENs to each legal move's name and probability. Nothing is cached.
    pub(super) fn predict(&self, step: Step, config: &Config, batch: usize) -> Result<Timing, TrainError> {
        let frozen = Frozen::new(self.untrained(config)?, 0);
        let mut seen = HashSet::new();
        let mut decisions = self.workload.decisions()?;
        decisions.retain(|decision| seen.insert(Planes::new(&decision.situation.position)));
        let fen = |each: &Decision| Fen::from_position(&each.situation.position, EnPassantMode::Legal).to_string();
        let fens: Vec<String> = decisions.iter().map(fen).collect();
        let mut queries = fens.iter().zip(&decisions).cycle();
        let parse = |(fen, known): (&String, &Decision)| {
            let position = fen.parse::<Fen>().ok().and_then(|fen| fen.into_position(CastlingMode::Standard).ok());
            let Situation { rating, opponent_rating, .. } = known.situation;
            Situation::new(position.expect("the FEN was written from a position"), rating, opponent_rating)
        };
        let batch = batch.min(fens.len());
        let timing = self.measure(step, "positions", || {
            let situations: Vec<Situation> = queries.by_ref().take(batch).map(parse).collect();
            for prediction in frozen.predictor(None).predict(&Vec::from_iter(&situations)) {
                let named = |(legal, probability)| (UciMove::from_standard(legal).to_string(), probability);
                black_box(Vec::from_iter(prediction.moves.into_iter().map(named)));
            }
            Ok(batch)
        })?;
        Ok(timing.with("architecture", json!(frozen.model().architecture())).with("batch_size", batch))
    }

    /// From a loaded model and a player's moves to their embedding, the tower's pass included.
    pub(super) fn adapt(&self, config: &Config) -> Result<Timing, TrainError> {
        if config.adapt.optimiser != FitMethod::Newton {
            let problem = "this step times Newton's method alone; leave the setting out".into();
            return Err(playlike_engine::EngineError::Config { place: "--set adapt.optimiser".into(), problem }.into());
        }
        let model = self.model.as_ref().map(|path| load_network(path, &self.compute.device)).transpose()?;
        let (model, decisions) = (model.map_or_else(|| self.untrained(config), Ok)?, self.workload.decisions()?);
        let mut fitted = None;
        let timing = self.measure(Step::Adapt, "players", || {
            let frozen = Frozen::new(model.clone(), config.cache_bytes());
            let fitter = PlayerFitter::new(&frozen, config);
            let start = fitter.strength_start(&decisions).embedding;
            let observations = frozen.observe(&Vec::from_iter(&decisions));
            let prior = fitter.precision(Prior::Plain)?.expect("Newton's method always has a prior");
            let usual = fitter.embeddings.newton(&*observations, prior);
            let fit = match self.goal {
                Some(goal) => JointFit {
                    prior: usual.prior * 0.0,
                    goal: Some(goal),
                    steps: config.adapt.steps.unwrap_or(MOST_STEPS_TO_A_GOAL),
                    ..usual
                },
                None => usual,
            };
            fitted = Some(
                fit.run(&[Individual { start: &start, rows: 0..decisions.len() }]).remove(0).ok_or(FitError::NoLoss)?,
            );
            Ok(1)
        })?;
        let fitted = fitted.expect("the work was done at least once");
        Ok(timing
            .with("positions", decisions.len())
            .with("passes", fitted.passes)
            .with("starting_loss", fitted.starting_loss)
            .with("loss", fitted.loss))
    }
}
