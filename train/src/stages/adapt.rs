//! Adapting to an unseen player (Maia4All, section 3.3): where their embedding starts, and fitting
//! it with the shared weights frozen or not.

use burn::module::Param;
use nalgebra::DMatrix;
use playlike_chess::{Decision, RatingBin};
use playlike_core::seed::Seed;
use playlike_data::History;
use playlike_data::batches::Example;
use playlike_engine::settings::Optimisation;
use playlike_engine::{Objective, Trainer, memory};
use playlike_model::{Adaptable, ChessModel, Frozen, KnnMemory, PositionTable, Prototype, PrototypeShare};
use playlike_nn::Dropout;
use playlike_nn::Embedding;
use playlike_nn::Precision;
use playlike_nn::tensors::{floats, to_host};

use super::embedding_fit::{EmbeddingFit, Observation};
use super::{Examples, Imitation, JointFit, prior};
use crate::TrainError;
use crate::config::{AdaptConfig, AdaptOptimiser, Config, LossWeights, UnfrozenConfig};

const MOST_NEWTON_STEPS: u64 = 50;
/// Newton's method takes the eigenvectors of an E x E matrix at every step, and the learned prior once.
const WIDEST_FOR_NEWTON: usize = 1024;

/// An embedding before any fitting, and the prototypes that it blends, if any.
#[derive(Clone, Debug)]
pub struct Init {
    pub embedding: Embedding,
    pub prototypes: Vec<PrototypeShare>,
    /// Where a fit under [`Prior::Learned`] starts instead: the rating's embedding, moved part of the way
    /// that those prototypes lie from their own ratings'.
    cautious: Embedding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Prior {
    /// The sphere of `adapt.prior` for Newton's method, and none for Adam.
    Plain,
    /// Shaped as the prototypes' embeddings are. The model must have prototypes.
    Learned,
}

impl From<Embedding> for Init {
    fn from(embedding: Embedding) -> Self {
        Self { cautious: embedding.clone(), embedding, prototypes: Vec::new() }
    }
}

impl Init {
    fn under(&self, prior: Prior) -> &Embedding {
        if prior == Prior::Learned { &self.cautious } else { &self.embedding }
    }
}

/// Every method takes the player's decisions, which must not be empty.
pub struct Adapter<'a> {
    pub frozen: &'a Frozen,
    pub config: &'a AdaptConfig,
    precision: Precision,
    seed: Seed,
}

impl<'a> Adapter<'a> {
    pub fn new(frozen: &'a Frozen, config: &'a Config) -> Self {
        Self { frozen, config: &config.adapt, precision: config.precision, seed: Seed(config.seed).named("adapt") }
    }

    /// Strength-informed: the population embedding of the player's mean rating (equation 9).
    pub fn strength_start(&self, decisions: &[Decision]) -> Init {
        self.frozen.rating_embedding(Decision::mean_rating(decisions)).into()
    }

    /// Prototype-informed: the weighted mean of the embeddings of the matcher's top k.
    pub fn prototype_start(&self, decisions: &[Decision]) -> Result<Init, TrainError> {
        let model = self.frozen.model();
        let logits = self.frozen.match_prototypes(decisions).ok_or(TrainError::NoMatcher)?;

        let (table, offsets) = (model.prototype_embeddings(), prior::offsets(model));
        let mut start = Init { embedding: Embedding(vec![0.0; table[0].0.len()]), ..self.strength_start(decisions) };
        for (prototype, weight) in top_k_softmax(&logits, self.config.top_k.get(), self.config.temperature) {
            let trusted = weight * self.config.learned_prior.matcher_share;
            for (axis, (own, offset)) in table[prototype].0.iter().zip(&offsets[prototype]).enumerate() {
                start.embedding.0[axis] += weight as f32 * own;
                start.cautious.0[axis] += (trusted * offset) as f32;
            }
            start.prototypes.push(PrototypeShare { name: model.prototypes[prototype].name.clone(), weight });
        }
        Ok(start)
    }

    /// Fits the embedding alone.
    pub fn fit(&self, start: &Init, decisions: &[Decision], prior: Prior) -> Result<Embedding, TrainError> {
        Ok(self.fit_all(&[(start, decisions)], prior)?.remove(0))
    }

    /// Fits several players' embeddings. With Newton's method they share their batches.
    pub fn fit_all(&self, players: &[(&Init, &[Decision])], prior: Prior) -> Result<Vec<Embedding>, TrainError> {
        memory::guard("adapt", &self.frozen.model().network.device(), 0, || {
            let starts = players.iter().map(|(start, _)| start.under(prior));
            let decisions = Vec::from_iter(players.iter().map(|&(_, decisions)| decisions));
            if self.config.optimiser == AdaptOptimiser::Adam {
                return starts.zip(decisions).map(|(start, each)| self.fit_by_adam(start, each, prior)).collect();
            }
            let (positions, observations) = self.observations(&decisions);
            let people = Vec::from_iter(starts.zip(observations.iter().map(Vec::as_slice)));
            let fits = self.joint_fit(&positions, prior)?.run(&people);
            fits.into_iter().map(|fit| Ok(fit.ok_or(TrainError::NoLoss)?.embedding)).collect()
        })
    }

    /// A memory of `decisions`, which are from `history`, and of their games' openings.
    pub fn memory(&self, embedding: &Embedding, history: &History, decisions: &[Decision]) -> KnnMemory {
        let all = [&history.openings_before(decisions), decisions].concat();
        KnnMemory::learn(self.config.memory.config(), &self.frozen.predictor(Some(embedding)), &all)
    }

    fn precision(&self, prior: Prior) -> Result<DMatrix<f64>, TrainError> {
        let model = self.frozen.model();
        match (prior, model.architecture().embedding.get()) {
            (_, width) if width > WIDEST_FOR_NEWTON => Err(TrainError::TooWideForNewton(width)),
            (Prior::Plain, width) => Ok(DMatrix::identity(width, width) * self.config.prior),
            (Prior::Learned, _) => Ok(prior::learned_precision(&prior::offsets(model), self.config.learned_prior)),
        }
    }

    pub(crate) fn joint_fit<'b>(
        &'b self,
        positions: &'b PositionTable,
        prior: Prior,
    ) -> Result<JointFit<'b>, TrainError> {
        let (micro_batch_size, steps) = (self.config.micro_batch_size, self.config.steps.unwrap_or(MOST_NEWTON_STEPS));
        Ok(JointFit {
            frozen: self.frozen,
            positions,
            micro_batch_size,
            prior: self.precision(prior)?,
            steps,
            goal: None,
        })
    }

    fn fit_by_adam(
        &self,
        Embedding(start): &Embedding,
        decisions: &[Decision],
        prior: Prior,
    ) -> Result<Embedding, TrainError> {
        let (width, device) = (start.len(), self.frozen.model().network.device());
        let start = floats(start.clone(), [width], &device);
        let prior = (prior == Prior::Learned).then(|| self.precision(prior)).transpose()?.map(|precision| {
            [start.clone().unsqueeze(), floats(precision.cast().as_slice().into(), [width, width], &device)]
        });
        let (positions, mut observations) = self.observations(&[decisions]);
        let objective = EmbeddingFit {
            frozen: self.frozen,
            positions,
            observations: observations.remove(0),
            prior,
            seed: self.seed,
        };
        let fitted = self.train("adapt", &objective, Param::from_tensor(start), self.config.optimisation())?;
        Ok(Embedding(to_host(fitted.val())))
    }

    /// All players' positions, and each one's choices in them. The softmax runs over legal moves, as it does in
    /// every prediction.
    pub(crate) fn observations(&self, players: &[&[Decision]]) -> (PositionTable, Vec<Vec<Observation>>) {
        let target =
            |each: &Decision| self.frozen.model().architecture().target(&each.situation.position, each.move_index());
        let mut features = Vec::new();
        let observe = |decisions: &&[Decision]| {
            let rows = features.len()..;
            features.extend(self.frozen.features_of(decisions.iter().map(|decision| &decision.situation)));
            rows.zip(decisions.iter().map(target)).collect()
        };
        let observations = players.iter().map(observe).collect();
        (PositionTable::new(self.frozen, features), observations)
    }

    /// Fits a copy of the whole network too. The player is the result's one prototype.
    pub fn fit_unfrozen(
        &self,
        start: &Embedding,
        decisions: &[Decision],
        config: &UnfrozenConfig,
    ) -> Result<ChessModel, TrainError> {
        let player = Prototype { name: "player".into(), rating: Decision::mean_rating(decisions) };
        let model = self.frozen.model().clone().with_prototypes(vec![(player, start.clone())]);
        let examples = decisions.iter().map(|each| Example::new(each, [RatingBin::COUNT as u32; 2])).collect();
        let weights = LossWeights { side_info: 0.0, value: 0.0, mask_illegal: true };
        let objective = Imitation {
            embedding_rate_factor: config.embedding_learning_rate / config.learning_rate,
            ..Imitation::new(Examples::InMemory(examples, self.seed), weights, Dropout::default())
        };
        let at_once = config.optimisation().examples_at_once(1).min(decisions.len());
        let floats = model.architecture().activations() * at_once as u128;
        let train = || self.train("unfrozen", &objective, model.network.clone(), config.optimisation());
        Ok(ChessModel { network: memory::guard("unfrozen", &model.network.device(), floats, train)?, ..model })
    }

    fn train<O: Objective>(
        &self,
        stage: &str,
        objective: &O,
        start: O::Module,
        settings: Optimisation,
    ) -> Result<O::Module, TrainError> {
        Ok(Trainer::new(objective, start, settings, self.seed)?.in_precision(self.precision).fit(stage)?)
    }
}

/// The `k` largest logits' places, largest first, with a softmax over those alone. That equals a
/// softmax over all of them, renormalised after the cut.
fn top_k_softmax(logits: &[f32], k: usize, temperature: f64) -> Vec<(usize, f64)> {
    let mut top: Vec<(usize, f64)> = logits.iter().map(|&logit| logit.into()).enumerate().collect();
    top.sort_by(|a, b| b.1.total_cmp(&a.1));
    top.truncate(k);
    let highest = top[0].1;
    let weight = |logit: f64| ((logit - highest) / temperature).exp();
    let total: f64 = top.iter().map(|&(_, logit)| weight(logit)).sum();
    top.into_iter().map(|(place, logit)| (place, weight(logit) / total)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_blend_is_a_tempered_softmax_over_the_top_k() {
        let blend = top_k_softmax(&[0.0, 2.0_f32.ln(), -1.0, 4.0_f32.ln()], 2, 0.5);
        assert_eq!([blend[0].0, blend[1].0], [3, 1]);
        assert!((blend[0].1 - 0.8).abs() < 1e-6 && (blend[1].1 - 0.2).abs() < 1e-6, "{blend:?}");
        assert_eq!(top_k_softmax(&[1.0], 5, 1.0), [(0, 1.0)]);
    }
}
