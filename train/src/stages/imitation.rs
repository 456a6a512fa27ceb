//! Training the whole network to predict the move played (Maia4All, equation 5), with Maia-2's two
//! auxiliary losses.

use std::num::NonZeroUsize;

use burn::module::Module;
use burn::tensor::{Device, Int, Tensor};
use playlike_core::batches::{Batch, Cursor, shuffled_batches};
use playlike_core::seed::Seed;
use playlike_data::batches::{Example, Stream};
use playlike_engine::{EngineError, Loss, Objective};
use playlike_model::backbone::maia1::Teacher;
use playlike_model::{Architecture, EncodedBatch, Network, inputs};
use playlike_nn::ops::Target;
use playlike_nn::{Dropout, ForwardContext, ops, tensors};

use super::hiding::hide_some_conditions;
use super::soft_targets::{self, SoftTargets};
use crate::config::{LossWeights, NetworkOptimiser};

pub enum Examples {
    Streamed(Box<Stream>),
    /// The prototypes' moves, and the population's for this share of each batch.
    Mixed(Box<[Stream; 2]>, f64),
    /// One player's. They are too few, and too alike, to move batch norm's statistics for.
    InMemory(Vec<Example>, Seed),
}

impl Examples {
    fn stream(&self) -> Option<&Stream> {
        match self {
            Self::Streamed(stream) => Some(stream),
            Self::Mixed(streams, _) => Some(&streams[0]),
            Self::InMemory(..) => None,
        }
    }
}

pub struct Imitation {
    pub examples: Examples,
    pub weights: LossWeights,
    pub dropout: Dropout,
    /// How much faster than the shared weights the individuals' embeddings learn.
    pub embedding_rate_factor: f64,
    pub freeze_tower: bool,
    pub optimiser: Option<NetworkOptimiser>,
    /// With its share of the targets.
    pub teacher: Option<(Teacher, f64)>,
    /// Whether training positions lose some of their conditions at random.
    pub hides_conditions: bool,
}

impl Imitation {
    pub fn new(examples: Examples, weights: LossWeights, dropout: Dropout) -> Self {
        Self {
            examples,
            weights,
            dropout,
            embedding_rate_factor: 1.0,
            freeze_tower: false,
            optimiser: None,
            teacher: None,
            hides_conditions: false,
        }
    }

    /// What training does to a batch, and validation does not.
    fn augment(&self, mut batch: Batch<Example>) -> Batch<Example> {
        let epoch = batch.next.epoch;
        let seed = |each: &Example| Seed(each.game.0).nth(each.ply.into()).nth(epoch);
        if let Some(((teacher, _), stream)) = self.teacher.as_ref().zip(self.examples.stream()) {
            // It knows nobody in particular, and would teach a prototype to be like everyone.
            let is_of_population = |each: &Example| (each.slots[0] as usize) < stream.split_filter.rating_bins.count();
            let mut known = Vec::from_iter(
                batch.examples.iter_mut().filter(|each| is_of_population(each) && teacher.knows(&each.situation)),
            );
            let predictions = teacher.predict(&Vec::from_iter(known.iter().map(|each| (&each.situation, seed(each)))));
            known.iter_mut().zip(predictions).for_each(|(each, prediction)| each.teacher = Some(prediction));
        }
        if self.hides_conditions {
            for each in &mut batch.examples {
                let seed = seed(each).named("conditions");
                hide_some_conditions(&mut each.situation, seed);
            }
        }
        batch
    }
}

/// A batch as the network and the losses take it. What they will not read is left out.
pub struct Inputs {
    planes: Option<Tensor<3>>,
    slots: Tensor<2, Int>,
    targets: Vec<Target>,
    side_info: Option<Vec<Vec<usize>>>,
    /// The outcomes, and ones where they are known.
    outcomes: Option<[Tensor<1>; 2]>,
}

impl Inputs {
    pub fn new(examples: &[Example], architecture: &Architecture, weights: LossWeights, device: &Device) -> Self {
        // The others are told the rules, and say nothing of illegal moves.
        let learns_rules = architecture.reads_only_the_board();
        let target = |each: &Example| match learns_rules {
            true => Target {
                chosen: each.played.index(),
                among: weights.mask_illegal.then(|| each.side_info.legal_moves().collect()),
            },
            false => architecture.target(&each.situation.position, each.played),
        };
        let column = |value: fn(Option<i8>) -> f32| {
            tensors::floats(examples.iter().map(|each| value(each.outcome)).collect(), [examples.len()], device)
        };
        Self {
            planes: learns_rules.then(|| inputs::planes(examples.iter().map(|each| &each.planes), device)),
            slots: tensors::indices(examples.iter().map(|each| each.slots.map(|row| row as usize)), device),
            targets: examples.iter().map(target).collect(),
            side_info: (learns_rules && weights.side_info > 0.0)
                .then(|| examples.iter().map(|each| each.side_info.ones().collect()).collect()),
            outcomes: (weights.value > 0.0)
                .then(|| [column(|o| o.unwrap_or(0).into()), column(|o| o.is_some().into())]),
        }
    }
}

impl Objective for Imitation {
    type Module = Network;
    type Example = Example;

    fn epoch_size(&self) -> Result<usize, EngineError> {
        Ok(match &self.examples {
            Examples::Streamed(stream) => stream.epoch_size().map_err(EngineError::of_examples)?,
            Examples::Mixed(streams, share) => {
                (streams[0].epoch_size().map_err(EngineError::of_examples)? as f64 / (1.0 - share)) as usize
            }
            Examples::InMemory(examples, _) => examples.len(),
        })
    }

    fn batches(&self, size: NonZeroUsize, start: Cursor) -> impl Iterator<Item = Result<Batch<Example>, EngineError>> {
        let batches: Box<dyn Iterator<Item = _>> = match &self.examples {
            Examples::Streamed(stream) => {
                Box::new(stream.batches(size, start).map(|batch| batch.map_err(EngineError::of_examples)))
            }
            Examples::Mixed(streams, share) => Box::new(
                streams[0]
                    .batches_mixed_with(&streams[1], *share, size, start)
                    .map(|batch| batch.map_err(EngineError::of_examples)),
            ),
            Examples::InMemory(examples, seed) => Box::new(shuffled_batches(examples, size, start, *seed).map(Ok)),
        };
        batches.map(|batch| Ok(self.augment(batch?)))
    }

    fn loss(&self, network: &Network, examples: &[Example], ctx: &ForwardContext) -> Loss {
        let Inputs { planes, slots, targets, side_info, outcomes } =
            Inputs::new(examples, network.architecture(), self.weights, &network.device().without_autodiff());
        let encode = |network: &Network, ctx| match planes {
            Some(planes) => EncodedBatch::of_squares(network.features(planes, ctx)),
            None => network.encode(&Vec::from_iter(examples.iter().map(|each| &each.situation)), ctx),
        };
        let inference = ForwardContext::inference();
        let encoded = if self.freeze_tower { encode(&network.valid(), &inference) } else { encode(network, ctx) };
        let outputs = network.forward(&encoded, network.skill_of_rows(slots), ctx);

        let (policy, top1) = ops::cross_entropy(outputs.policy.clone(), &targets);
        let teacher_share = self.teacher.as_ref().map(|&(_, share)| share as f32);
        let smoothing = self.weights.label_smoothing.filter(|&share| share > 0.0 && ctx.batch_statistics);
        let total = if teacher_share.is_some() || smoothing.is_some() {
            let targets = SoftTargets {
                teacher: teacher_share.unwrap_or(0.0),
                smoothing: smoothing.unwrap_or(0.0) as f32,
                masks_illegal: teacher_share.is_some() || self.weights.mask_illegal,
            };
            targets.policy_loss(outputs.policy.clone(), examples, network.architecture())
        } else {
            policy.clone()
        };
        let mut loss = Loss { total, parts: vec![("policy", policy), ("top1", top1)] };
        if let Some(labels) = side_info
            && let Some(logits) = network.heads.side_info(outputs.summary.clone(), ctx)
        {
            loss = loss.plus("side_info", ops::binary_cross_entropy(logits, &labels), self.weights.side_info);
        }
        if let Some([outcome, known]) = outcomes {
            let value = match network.wdl(&outputs, ctx) {
                Some(logits) => soft_targets::result_loss(logits, examples, teacher_share.unwrap_or(0.0)),
                None => ((network.value(&outputs, ctx) - outcome).square() * known).mean(),
            };
            loss = loss.plus("value", value, self.weights.value);
        }
        loss
    }

    fn context(&self, seed: Seed) -> ForwardContext {
        let ctx = ForwardContext::training(self.dropout, seed.0);
        if matches!(self.examples, Examples::InMemory(..)) { ctx.with_fixed_statistics() } else { ctx }
    }

    fn rate_factor(&self, parameter: &str) -> f64 {
        if parameter == "individuals" { self.embedding_rate_factor } else { 1.0 }
    }

    fn uses_muon(&self, parameter: &str) -> bool {
        self.optimiser == Some(NetworkOptimiser::Muon) && parameter.ends_with(".weight")
    }
}
