//! Maia-3 as a model of its own, in which a player's embedding is the mover's rating vector.

use burn::tensor::{Device, Tensor};
use playlike_chess::shakmaty::Position;
use playlike_chess::{Decision, Prediction, Predictor, Rating, Situation};
use playlike_nn::ops::{self, Target};
use playlike_nn::{Conditioned, Embedding, ForwardContext};
use serde_json::{Map, Value, json};

use super::Maia3;
use super::inputs::LegalMoves;
use crate::backbone::seam::Backbone;
use crate::backbone::standalone::Standalone;
use crate::{Adaptable, ModelError, MoveModel};

/// The prior lets a player's vector stray about as far from their rating's as so many rating points would
/// move it. That scale is the only one that the weights themselves give.
const PRIOR_IN_RATING_POINTS: f32 = 1000.0;

impl MoveModel for Maia3 {
    fn predict_as(&self, player: Option<&Embedding>, situations: &[&Situation]) -> Vec<Prediction> {
        Standalone(&Self { player: player.cloned(), ..self.clone() }).predict(situations)
    }

    fn check(&self, situation: &Situation) -> Result<(), ModelError> {
        Backbone::check(self, situation)
    }

    fn adaptable(&self) -> Result<&dyn Adaptable, ModelError> {
        Ok(self)
    }
}

impl Adaptable for Maia3 {
    fn checksum(&self) -> String {
        self.file.checksum.clone()
    }

    fn rating_embedding(&self, rating: Rating) -> Embedding {
        Embedding(self.file.ratings.of(rating).collect())
    }

    fn observe(&self, decisions: &[&Decision]) -> Box<dyn Conditioned + '_> {
        Box::new(Observed { maia3: self, decisions: decisions.iter().copied().cloned().collect() })
    }

    fn adapt_settings(&self) -> Map<String, Value> {
        let deviation = f64::from(self.file.ratings.spread_over(PRIOR_IN_RATING_POINTS)).max(1e-3);
        let settings = [("prior", json!(deviation.powi(-2))), ("micro_batch_size", json!(self.boards_per_pass()))];
        settings.into_iter().map(|(key, value)| (key.into(), value)).collect()
    }
}

/// Nothing can be worked out beforehand, since the rating vector enters at the first layer.
struct Observed<'a> {
    maia3: &'a Maia3,
    decisions: Vec<Decision>,
}

impl Conditioned for Observed<'_> {
    fn device(&self) -> Device {
        self.maia3.device.clone()
    }

    fn context(&self) -> ForwardContext {
        self.maia3.context()
    }

    fn losses(&self, rows: &[usize], embeddings: Tensor<2>, ctx: &ForwardContext) -> Tensor<1> {
        let target = |&row: &usize| {
            let Decision { situation, played, .. } = &self.decisions[row];
            let legal = situation.position.legal_moves();
            let chosen = legal.iter().position(|each| each == played).expect("the move is legal");
            Target { chosen, among: Some((0..legal.len()).collect()) }
        };
        let (maia3, situations) = (self.maia3, Vec::from_iter(rows.iter().map(|&row| &self.decisions[row].situation)));
        let tokens = maia3.file.network.tokens(&maia3.inputs(&situations), embeddings, ctx);
        let logits = maia3.file.network.policy(tokens, &LegalMoves::of(&situations, &maia3.device), ctx);
        ops::negative_log_likelihoods(logits, &Vec::from_iter(rows.iter().map(target)))
    }
}
