//! The paper's Figure 3: prototypes on their validation games, which no stage learned from.

use playlike_chess::Predictor;
use playlike_data::Window;
use playlike_data::batches::Split;
use playlike_eval::{Method, PlayerScores, Scores};
use playlike_model::PlayingAs;

use super::{Run, Sweep};
use crate::TrainError;

/// The paper scores this many prototypes of each rating bin.
const PROTOTYPES_SCORED_A_BIN: usize = 10;

impl Sweep<'_> {
    pub fn prototypes(&self) -> Result<Vec<PlayerScores>, TrainError> {
        let (Run { config, players, .. }, mut scored) = (self.run, Vec::<PlayerScores>::new());
        let Some(enriched) = self.enriched else { return Ok(scored) };
        let (model, split_filter) = (enriched.model(), self.run.split_filter(players.prototypes_as_conditioning()));
        for (prototype, embedding) in model.prototypes.iter().zip(model.prototype_embeddings()) {
            let peers = scored.iter().filter(|each| each.rating.bin() == prototype.rating.bin()).count();
            if peers == PROTOTYPES_SCORED_A_BIN {
                continue;
            }
            let mut games = players.prototype_history(&prototype.name)?;
            games.retain(|game| split_filter.admits(game, Split::Validation));
            let decisions = games.decisions(Window::Recent, config.sweep.prototype_positions);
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
}
