//! Regan's statistics as a judge of any model: does it err as often, and as badly, as its player?

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use playlike_chess::{Decision, GameId, Prediction, Situation};
use playlike_core::progress::Progress;
use playlike_eval::{Judgement, Statistic};
use rayon::prelude::*;

use crate::analysis::{Analysis, Settings};
use crate::fit::Targets;
use crate::{Calibration, Exclusions, MoveValues, ReganError, Source, Sums, Turn, Valuer};

/// An analysis, with the calibration that goes with it.
pub struct Judge<'a> {
    pub(crate) analysis: RefCell<Analysis>,
    pub(crate) calibration: Option<Calibration>,
    pub(crate) progress: &'a dyn Progress,
}

/// The turns that count, of some decisions.
pub type Kept = HashMap<(GameId, u16), Arc<Turn>>;

impl<'a> Judge<'a> {
    /// Unless `needs_calibration`, one that does not suit the analysis only leaves the ratings out.
    pub fn new(
        analysis: Analysis,
        calibration: Option<&Path>,
        needs_calibration: bool,
        progress: &'a dyn Progress,
    ) -> Result<Self, ReganError> {
        analysis.require_all_moves()?;
        let settings = analysis.settings();
        let loaded = Calibration::load(calibration, &settings.engine)?;
        let own_exclusions = loaded.exclusions;
        let calibration = match loaded.suiting(calibration, &settings, analysis.scaling(), &own_exclusions) {
            Err(problem) if calibration.is_none() && !needs_calibration => {
                tracing::warn!("there is no IPR, since {problem}");
                None
            }
            found => Some(found?),
        };
        Ok(Self { analysis: analysis.into(), calibration, progress })
    }

    /// All that its figures depend on.
    pub fn settings(&self) -> serde_json::Value {
        let lines = self.calibration.as_ref().map(|its| (its.exclusions, its.predicting, its.ipr_calibration.line));
        serde_json::json!({ "analysis": self.analysis.borrow().settings(), "calibration": lines })
    }

    pub fn analysis_settings(&self) -> Settings {
        self.analysis.borrow().settings()
    }

    /// In the order of `decisions`.
    pub(crate) fn turns(&self, decisions: &[Decision]) -> Result<Vec<Turn>, ReganError> {
        let exclusions = self.calibration.as_ref().map_or_else(Exclusions::default, |its| its.exclusions);
        let decisions = Vec::from_iter(decisions.iter().filter(|each| exclusions.on_sight(each).is_none()).cloned());
        let turns = self.analysis.borrow_mut().turns(&decisions, self.progress)?;
        // Results are kept, and would lack those turns for good.
        let turns = turns.into_iter().collect::<Option<Vec<_>>>().ok_or(ReganError::EngineFailed)?;
        Ok(turns.into_iter().filter(|turn| !exclusions.is_decided(turn)).collect())
    }

    pub fn kept(&self, decisions: &[Decision]) -> Result<Kept, ReganError> {
        Ok(self.turns(decisions)?.into_iter().map(|turn| ((turn.game, turn.ply), turn.into())).collect())
    }

    /// `None` if no turn counted.
    pub fn judgement(&self, Trial { sums, turns }: &Trial) -> Option<Judgement> {
        let turns = Some(Vec::from_iter(turns.iter().map(|turn| &**turn))).filter(|turns| !turns.is_empty())?;
        let projected = Targets([Statistic::Mm, Statistic::Asd].map(|each| sums.projection(each).projected));
        let rate = |targets| self.calibration.as_ref().map(|its| its.ipr_calibration.rate_at(&turns, targets).ipr);
        Some(Judgement {
            turns: sums.turns(),
            statistics: Statistic::JUDGED.into_iter().map(|each| (each, sums.projection(each))).collect(),
            ipr: rate(projected),
            actual_ipr: rate(Targets::actual(&turns)),
        })
    }
}

impl Valuer for Judge<'_> {
    fn source(&self) -> Source {
        Source::Engine
    }

    fn value(&self, situations: &[&Situation], _: &dyn Progress) -> Result<Vec<MoveValues>, ReganError> {
        let mut analysis = self.analysis.borrow_mut();
        analysis.fill_situations(situations, self.progress)?;
        let analysis = &*analysis;
        let read = |situation: &&Situation| {
            let (moves, values) = analysis.options(situation)?.ok_or(ReganError::EngineFailed)?;
            Ok(MoveValues { moves, values })
        };
        situations.par_iter().map(read).collect()
    }
}

/// One model's predictions so far.
#[derive(Default)]
pub struct Trial {
    sums: Sums,
    turns: Vec<Arc<Turn>>,
}

impl Trial {
    pub fn add(&mut self, kept: &Kept, decision: &Decision, prediction: &Prediction) {
        let Some(turn) = kept.get(&(decision.game, decision.ply)) else { return };
        let log_p = Vec::from_iter(turn.moves.iter().map(|&each| prediction.probability_of(each).ln()));
        self.sums = [self.sums, Sums::of_turn(turn, &log_p)].into_iter().sum();
        self.turns.push(turn.clone());
    }
}
