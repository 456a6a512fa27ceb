//! The prototypes on their validation games, which no stage learned from: the paper's Figure 3, and its matching.

use playlike_chess::{Decision, Predictor};
use playlike_data::Window;
use playlike_data::batches::{Conditioning, Split};
use playlike_eval::{Identification, Method, PlayerScores, Scores};
use playlike_model::{Adaptable, MatcherKind, PlayingAs};

use super::{Run, Sweep};
use crate::TrainError;

/// The paper scores this many prototypes of each rating bin.
const PROTOTYPES_SCORED_A_BIN: usize = 10;

impl Sweep<'_> {
    pub fn prototypes(&self) -> Result<Vec<PlayerScores>, TrainError> {
        let mut scored = Vec::<PlayerScores>::new();
        let Some(enriched) = self.enriched else { return Ok(scored) };
        let model = enriched.model();
        for (prototype, embedding) in model.prototypes.iter().zip(model.prototype_embeddings()) {
            let peers = scored.iter().filter(|each| each.rating.bin() == prototype.rating.bin()).count();
            if peers == PROTOTYPES_SCORED_A_BIN {
                continue;
            }
            let decisions = self.validation_decisions(&prototype.name)?;
            let score = |predictor: &dyn Predictor| Scores::of(predictor, &decisions);
            let scores = [
                (Method::Maia1, self.baselines.get(&Method::Maia1).map(|model| score(&PlayingAs(&**model, None)))),
                (Method::Population, self.population.map(|frozen| score(&frozen.predictor(None)))),
                (Method::Prototype, Some(score(&enriched.predictor(Some(&embedding))))),
            ];
            if !decisions.is_empty() {
                let scores = scores.into_iter().filter_map(|(method, scores)| Some(((0, method), scores?))).collect();
                scored.push(PlayerScores { name: prototype.name.clone(), rating: prototype.rating, scores });
            }
        }
        Ok(scored)
    }

    /// Both matchers, on the same moves.
    pub fn identification(&self) -> Result<Option<Identification>, TrainError> {
        let Some(enriched) = self.enriched else { return Ok(None) };
        let (prototypes, kinds) = (&enriched.model().prototypes, [MatcherKind::Network, MatcherKind::Likelihood]);
        let (mut tried, mut positions, mut hits) = (0, 0, [0; 2]);
        for (own, prototype) in prototypes.iter().enumerate() {
            let decisions = self.validation_decisions(&prototype.name)?;
            if decisions.is_empty() {
                continue;
            }
            (tried, positions) = (tried + 1, positions + decisions.len());
            for (hits, kind) in hits.iter_mut().zip(kinds) {
                let logits = enriched.match_prototypes(kind, &decisions).unwrap_or_default();
                *hits += usize::from((0..logits.len()).max_by(|&a, &b| logits[a].total_cmp(&logits[b])) == Some(own));
            }
        }
        let mean = |total: usize| total as f64 / tried as f64;
        let [network, likelihood] = [0, 1].map(|place| enriched.has_matcher(kinds[place]).then(|| mean(hits[place])));
        let found = Identification {
            prototypes: prototypes.len(),
            tried,
            mean_positions: mean(positions),
            network,
            likelihood,
        };
        Ok((tried > 0).then_some(found))
    }

    fn validation_decisions(&self, prototype: &str) -> Result<Vec<Decision>, TrainError> {
        let Run { config, players, .. } = self.run;
        if config.sweep.prototype_positions == 0 {
            return Ok(Vec::new());
        }
        let (mut games, split_filter) =
            (players.prototype_history(prototype)?, self.run.split_filter(Conditioning::Population));
        games.retain(|game| split_filter.admits(game, Split::Validation));
        Ok(games.decisions(Window::Recent, config.sweep.prototype_positions))
    }
}
