//! A frozen network as a model that predicts, and that embeddings are fitted to.

use std::any::Any;

use burn::tensor::activation::softmax;
use burn::tensor::{Device, Tensor};
use playlike_chess::shakmaty::{Move, Position};
use playlike_chess::{Decision, Prediction, Rating, Situation, ThinkTime};
use playlike_nn::ops::{self, Target};
use playlike_nn::tensors::to_host;
use playlike_nn::{Conditioned, Embedding, ForwardContext};
use serde_json::{Map, Value};

use super::Frozen;
use super::matcher_input::move_sets;
use super::resident::PositionTable;
use crate::{
    Adaptable, Features, MatcherKind, MemoryNetwork, ModelError, MoveModel, Network, Pace, Prototype, Tokenisation,
};

impl MoveModel for Frozen {
    fn predict_as(&self, player: Option<&Embedding>, situations: &[&Situation]) -> Vec<Prediction> {
        let network = &self.model.network;
        let prediction = |((situation, logits), (lead, draw)): ((&&Situation, &[f32]), (f32, _))| {
            let classes = network.architecture().classes(&situation.position);
            let mut legal: Vec<_> = classes.into_iter().zip(situation.position.legal_moves()).collect();
            legal.sort_by_key(|&(class, _)| class);
            let moves = legal.into_iter().map(|(class, legal)| (legal, logits[class].into())).collect();
            Prediction::from_logits(moves, (f64::from(lead) / 2.0 + 0.5).clamp(0.0, 1.0)).with_draw(draw)
        };
        self.forward(situations, player, |situations, outputs, features| {
            let results: Vec<_> = match network.wdl(&outputs, &self.context()) {
                Some(logits) => {
                    let lead_and_draw = |&[win, draw, loss]: &[f32; 3]| (win - loss, Some(draw.into()));
                    to_host(softmax(logits, 1)).as_chunks().0.iter().map(lead_and_draw).collect()
                }
                None => {
                    let leads = to_host(network.value(&outputs, &self.context()));
                    leads.into_iter().zip(features.iter().map(Features::draw)).collect()
                }
            };
            let ([_, classes], logits) = (outputs.policy.dims(), to_host(outputs.policy));
            situations.iter().zip(logits.chunks(classes)).zip(results).map(prediction).collect()
        })
    }

    fn check(&self, situation: &Situation) -> Result<(), ModelError> {
        self.model.network.backbone().check(&self.completed(situation))
    }

    fn think_times(
        &self,
        situation: &Situation,
        prediction: &Prediction,
        moves: &[Move],
        pace: Option<&Pace>,
    ) -> Option<Vec<ThinkTime>> {
        self.model.heads.as_ref()?.think_time.as_ref()?.predict(&self.completed(situation), prediction, moves, pace)
    }

    fn adaptable(&self) -> Result<&dyn Adaptable, ModelError> {
        Ok(self)
    }
}

impl Frozen {
    /// `None` for a released model that is used as it is.
    pub fn behind(model: &dyn Adaptable) -> Option<&Self> {
        (model as &dyn Any).downcast_ref()
    }
}

impl Adaptable for Frozen {
    fn checksum(&self) -> String {
        self.model.checksum()
    }

    fn rating_embedding(&self, rating: Rating) -> Embedding {
        self.model.rating_embedding(rating)
    }

    /// The softmax runs over legal moves, as it does in every prediction.
    fn observe(&self, decisions: &[&Decision]) -> Box<dyn Conditioned + '_> {
        let target = |each: &&Decision| self.model.architecture().target(&each.situation.position, each.move_index());
        let positions = PositionTable::new(self, self.features_of(decisions.iter().map(|each| &each.situation)));
        Box::new(Observed { frozen: self, positions, targets: decisions.iter().map(target).collect() })
    }

    /// Those of the run that trained it.
    fn adapt_settings(&self) -> Map<String, Value> {
        self.model.provenance.get("adapt").and_then(Value::as_object).cloned().unwrap_or_default()
    }

    fn prototypes(&self) -> Vec<(Prototype, Embedding)> {
        self.model.prototypes.iter().cloned().zip(self.model.prototype_embeddings()).collect()
    }

    fn has_matcher(&self, kind: MatcherKind) -> bool {
        match kind {
            MatcherKind::Network => self.model.matcher.is_some(),
            MatcherKind::Likelihood => {
                self.model.architecture().tokens == Tokenisation::Squares && !self.model.prototypes.is_empty()
            }
        }
    }

    fn match_prototypes(&self, kind: MatcherKind, decisions: &[Decision]) -> Option<Vec<f32>> {
        if kind == MatcherKind::Likelihood {
            return self.has_matcher(kind).then(|| self.likelihood_logits(decisions));
        }
        let matcher = self.model.matcher.as_ref()?;
        let moves = self.move_vectors(&self.matcher_inputs(decisions));
        Some(matcher.logits(moves.len(), |sets| {
            let sets = Vec::from_iter(sets.iter().map(|set| Vec::from_iter(set.iter().map(|&row| moves[row].clone()))));
            move_sets(&Vec::from_iter(sets.iter().map(Vec::as_slice)), &self.model.network.device())
        }))
    }

    fn memory_network(&self) -> Option<&MemoryNetwork> {
        self.model.heads.as_ref().map(|heads| &heads.memory)
    }

    fn resize_cache(&self, bytes: usize) -> usize {
        self.cache().recent.resize(Self::capacity_for(self.model.architecture(), bytes));
        self.capacity()
    }
}

struct Observed<'a> {
    frozen: &'a Frozen,
    positions: PositionTable,
    targets: Vec<Target>,
}

impl Observed<'_> {
    /// `[B, classes]` logits, and what was chosen among them.
    fn logits(&self, rows: &[usize], embeddings: Tensor<2>, ctx: &ForwardContext) -> (Tensor<2>, Vec<Target>) {
        let outputs =
            self.frozen.model.network.forward(&self.positions.gather(rows), Network::skill_of_players(embeddings), ctx);
        (outputs.policy, rows.iter().map(|&row| self.targets[row].clone()).collect())
    }
}

impl Conditioned for Observed<'_> {
    fn device(&self) -> Device {
        self.frozen.model.network.device()
    }

    fn context(&self) -> ForwardContext {
        self.frozen.context()
    }

    fn losses(&self, rows: &[usize], embeddings: Tensor<2>, ctx: &ForwardContext) -> Tensor<1> {
        let (logits, targets) = self.logits(rows, embeddings, ctx);
        ops::negative_log_likelihoods(logits, &targets)
    }

    fn mean_loss(&self, rows: &[usize], embeddings: Tensor<2>, ctx: &ForwardContext) -> Tensor<1> {
        let (logits, targets) = self.logits(rows, embeddings, ctx);
        ops::cross_entropy(logits, &targets).0
    }
}
