//! Scoring a predictor on games: what `playlike eval` does.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::num::NonZeroUsize;
use std::path::Path;

use playlike_chess::{Decision, GameId, Predictor};
use playlike_core::output::OutputFile;
use playlike_core::progress::{Progress, Unit};
use playlike_data::{DataError, Games, History, Window};
use playlike_eval::{Judgement, Metrics, Phase, PredictionSheet, Scores, Tally, ThinkMetrics, predicted_time};
use playlike_regan::{Judge, Trial};
use serde::Serialize;

use crate::TrainError;
use crate::playing::check;

const DECISIONS_AT_ONCE: usize = 4096;

#[derive(Serialize)]
pub struct Evaluated {
    #[serde(flatten)]
    pub metrics: Metrics,
    pub phases: BTreeMap<Phase, Metrics>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub think_time: Option<ThinkMetrics>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result_cross_entropy: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub regan: Option<Judgement>,
}

pub struct Evaluation<'a> {
    predictor: &'a dyn Predictor,
    /// Games that the predictor has learned from.
    fitted_to: HashSet<GameId>,
    sheet: Option<PredictionSheet<OutputFile>>,
    judge: Option<&'a Judge<'a>>,
    trial: Trial,
    tally: Tally,
    /// Without its games, which would pile up.
    scores: Scores,
    already_seen: u64,
}

impl<'a> Evaluation<'a> {
    /// Writes a line for each position to `predictions`, if given.
    pub fn new(
        predictor: &'a dyn Predictor,
        fitted_to: &[GameId],
        predictions: Option<&Path>,
        judge: Option<&'a Judge<'a>>,
    ) -> io::Result<Self> {
        Ok(Self {
            predictor,
            fitted_to: fitted_to.iter().copied().collect(),
            sheet: predictions.map(OutputFile::create).transpose()?.map(PredictionSheet::new),
            judge,
            trial: Trial::default(),
            tally: Tally::default(),
            scores: Scores::default(),
            already_seen: 0,
        })
    }

    /// Scores the moves of one player's history, or of everyone in `games`; all of them, or the `last` by date.
    pub fn run(
        mut self,
        games: &Games,
        player: Option<History>,
        last: Option<NonZeroUsize>,
        progress: &dyn Progress,
    ) -> Result<Evaluated, TrainError> {
        match (player, last) {
            (None, None) => self.score_all(games, progress)?,
            (None, Some(last)) => self.score_last(&latest_games(games, last.get(), progress)?, last.get(), progress)?,
            (Some(history), last) => {
                self.score_last(&history, last.map_or(history.positions(), NonZeroUsize::get), progress)?;
            }
        }
        if self.already_seen > 0 {
            tracing::warn!(
                "{} of these {} positions are from games that the player file was fitted to, which flatters it; \
                 use `adapt --hold-out N` with `eval --last N`",
                self.already_seen,
                self.tally.positions
            );
        }
        self.sheet.map_or(Ok(()), |sheet| sheet.finish()?.commit())?;
        let judgement = self.judge.and_then(|judge| judge.judgement(&self.trial));
        if self.judge.is_some() && judgement.is_none() {
            tracing::warn!("Regan's rules keep none of these positions, so there are none of his statistics");
        }
        Ok(Evaluated {
            metrics: self.tally.metrics(),
            phases: self.scores.phases.iter().map(|(&phase, tally)| (phase, tally.metrics())).collect(),
            think_time: self.scores.think_time.metrics(),
            result_cross_entropy: self.scores.results.cross_entropy(),
            regan: judgement,
        })
    }

    fn score_all(&mut self, games: &Games, progress: &dyn Progress) -> Result<(), DataError> {
        let mut waiting = Vec::new();
        games.for_each(progress, &mut |game| {
            waiting.extend(game.decisions(games.rules().filter.scored_plies(&game, None)));
            if waiting.len() >= DECISIONS_AT_ONCE {
                self.score(&std::mem::take(&mut waiting))?;
            }
            Ok(())
        })?;
        Ok(self.score(&waiting)?)
    }

    fn score_last(&mut self, history: &History, positions: usize, progress: &dyn Progress) -> Result<(), DataError> {
        history.warn_of_undated_games();
        let decisions = history.decisions(Window::Recent, positions);
        if decisions.is_empty() {
            return Err(DataError::TooFewPositions { player: history.name().into(), available: 0, needed: 1 });
        }
        if decisions.len() < positions {
            tracing::warn!("there are only {} of the {positions} positions asked for", decisions.len());
        }
        let task = progress.start("scoring", Unit::Items("positions"), 0, Some(decisions.len() as u64));
        for decisions in decisions.chunks(DECISIONS_AT_ONCE) {
            self.score(decisions)?;
            task.advance(decisions.len() as u64);
        }
        Ok(())
    }

    fn score(&mut self, decisions: &[Decision]) -> io::Result<()> {
        check(self.predictor, decisions.iter().map(|each| &each.situation)).map_err(io::Error::other)?;
        let kept =
            self.judge.map(|judge| judge.kept(decisions)).transpose().map_err(io::Error::other)?.unwrap_or_default();
        for (decision, prediction) in Scores::predictions(self.predictor, decisions) {
            self.trial.add(&kept, decision, &prediction);
            self.tally += Tally::of(decision, &prediction);
            self.already_seen += u64::from(self.fitted_to.contains(&decision.game));
            let think_time = predicted_time(self.predictor, decision, &prediction);
            self.scores.add(decision, &prediction, think_time.as_ref());
            self.sheet.as_mut().map_or(Ok(()), |sheet| sheet.add(decision, &prediction, think_time.as_ref()))?;
        }
        (self.scores.games, self.scores.slices) = Default::default();
        self.predictor.verify().map_err(io::Error::other)
    }
}

/// The games that hold everyone's last `positions` positions, found in bounded memory.
fn latest_games(games: &Games, positions: usize, progress: &dyn Progress) -> Result<History, DataError> {
    let latest = |held| History::of_everyone(held, games.rules().filter).split_off_last(positions);
    let mut held = Vec::new();
    games.for_each(progress, &mut |game| {
        held.push(game);
        // Every game has a position, so at most half of these can be needed.
        if held.len() / 2 >= positions.max(DECISIONS_AT_ONCE) {
            held = latest(std::mem::take(&mut held)).into_games();
        }
        Ok(())
    })?;
    Ok(latest(held))
}
