//! Going through a player's latest games with an engine and with models of other people, as a coach would.

use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;
use std::sync::Arc;

use playlike_chess::shakmaty::Position;
use playlike_chess::{Clock, Decision, Prediction, Rating, Situation};
use playlike_coach::{Chances, MUCH_STRONGER, Review, Reviewed, STRONGER, Strength};
use playlike_core::progress::{Progress, Unit};
use playlike_data::{History, Window};
use playlike_model::MoveModel;
use playlike_nn::Embedding;
use playlike_regan::analysis::{BuiltInSearch, LiveEngine};
use playlike_regan::policy::Reweighting;
use playlike_regan::{Calibration, Exclusions, MoveValues, Performance, Scaling, Turn, Valuer};
use rayon::prelude::*;

use crate::TrainError;
use crate::strength::estimate;

const POSITIONS_AT_ONCE: usize = 1024;

pub struct Reviewer<'a> {
    /// Of other people. It must be [`crate::models::reference`], whose errors by rating were checked against people's.
    pub reference: &'a dyn MoveModel,
    pub engine: Option<&'a LiveEngine>,
    /// Values the moves if there is no engine.
    pub search: &'a BuiltInSearch,
    pub most_games: NonZeroUsize,
    pub progress: &'a dyn Progress,
}

impl Reviewer<'_> {
    /// `None` if the player never had a choice of moves. `personal` is a model, with the player's embedding in it.
    pub fn review(
        &self,
        history: History,
        personal: (&dyn MoveModel, &Embedding),
    ) -> Result<Option<Review>, TrainError> {
        let mut history = history.with_limits(Some(Clock(0)), Some(0));
        let latest = HashSet::<_>::from_iter(history.games().rev().take(self.most_games.get()).map(|game| game.id));
        history.retain(|game| latest.contains(&game.id));
        let mut decisions = history.decisions(Window::Recent, usize::MAX);
        decisions.retain(|each| each.situation.position.legal_moves().len() > 1);
        if decisions.is_empty() {
            return Ok(None);
        }
        let valuer: &dyn Valuer = match self.engine {
            Some(engine) => engine,
            None => self.search,
        };
        let (source, situations) = (valuer.source(), Vec::from_iter(decisions.iter().map(|each| &each.situation)));
        let values = valuer.value(&situations, self.progress)?;
        let strength = self.strength(&history, &decisions, &values);

        let task = self.progress.start("comparing", Unit::Items("predictions"), 0, Some(4 * situations.len() as u64));
        let predict = |model: &dyn MoveModel, embedding, situations: &[&Situation]| {
            let chunks = situations.chunks(POSITIONS_AT_ONCE).map(|chunk| model.predict_as(embedding, chunk));
            Vec::from_iter(chunks.inspect(|chunk| task.advance(chunk.len() as u64)).flatten())
        };
        let corrected = |by: Reweighting, situations: &[&Situation], plain: Vec<Prediction>| -> Vec<Prediction> {
            (situations, plain, &values)
                .into_par_iter()
                .map(|(each, plain, values)| by.apply(each, &plain, values))
                .collect()
        };
        let [peers, stronger, much_stronger] = [0, STRONGER, MUCH_STRONGER].map(|points| {
            let raised = Vec::from_iter(situations.iter().map(|each| raised(each, points)));
            let raised = Vec::from_iter(&raised);
            corrected(Reweighting::by_rating(source), &raised, predict(self.reference, None, &raised))
        });
        // Without the memory, which holds these very moves.
        let plain = predict(personal.0, Some(personal.1), &situations);
        let rating = Decision::mean_rating(&decisions);
        let fitted = Reweighting::fit_to_values(source, rating, &Vec::from_iter(&decisions), &plain, &values);
        let own = corrected(fitted, &situations, plain);

        let games = HashMap::<_, _>::from_iter(history.games().map(|game| (game.id, game)));
        let reviewed: Vec<_> = (&decisions, values, own, peers, stronger, much_stronger)
            .into_par_iter()
            .map(|(decision, values, own, peers, stronger, much_stronger)| {
                let predictions = Chances { own, peers, stronger, much_stronger };
                Reviewed::new(decision, games[&decision.game], (values, source), &predictions)
            })
            .collect();
        let engine = self.engine.map(|engine| engine.settings().clone());
        Ok(Some(Review::of(history.name(), &reviewed, engine, strength)))
    }

    /// The error says what the player's IPR lacks.
    fn strength(&self, history: &History, decisions: &[Decision], values: &[MoveValues]) -> Result<Strength, String> {
        let (engine, exclusions) = (self.engine.ok_or("it takes an engine")?, Exclusions::default());
        let calibration = Calibration::load_near(None, engine.settings(), Scaling::default(), &exclusions)
            .map_err(|_| "the built-in calibrations are for Stockfish at depth 6")?;
        let games = HashMap::<_, _>::from_iter(history.games().map(|game| (game.id, Arc::new(game.clone()))));
        let counted = decisions.iter().zip(values).filter(|(decision, _)| exclusions.on_sight(decision).is_none());
        let turns = counted.map(|(decision, values)| Turn::of(decision, values, games.get(&decision.game).cloned()));
        let turns = Vec::from_iter(turns.filter(|turn| !exclusions.is_decided(turn)));
        if turns.is_empty() {
            return Err("these games have no move after the opening in an undecided position".into());
        }
        let turns = Vec::from_iter(&turns);
        Ok(Strength { performance: Performance::of(&turns, &calibration), estimate: estimate(self.reference, &turns) })
    }
}

/// As if both players were so many points stronger.
fn raised(situation: &Situation, points: u16) -> Situation {
    let [rating, opponent_rating] =
        [situation.rating, situation.opponent_rating].map(|Rating(rating)| Rating(rating + points).min(Rating::MAX));
    Situation { rating, opponent_rating, ..situation.clone() }
}
