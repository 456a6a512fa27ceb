//! Scoring a model, or anyone's predictions, on some moves: what `playlike eval` and Python's `score` do.

use std::collections::HashSet;
use std::path::Path;

use playlike_chess::{Attributed, Decision, GameId, Prediction, Predictor, ThinkTime};
use playlike_core::output::OutputFile;
use playlike_eval::{Evaluated, PredictionSheet, Scorecard, Scores, predicted_time};
use playlike_regan::{Judge, Trial};
use playlike_tables::{External, PredictionFile};

use crate::TrainError;
use crate::outputs::FileKind;
use crate::playing::check;

#[derive(Clone, Copy)]
pub enum Contestant<'a> {
    Model(&'a dyn Predictor),
    External(&'a External),
}

impl Contestant<'_> {
    /// `first` is the place of the first of `decisions` among all that are scored.
    fn predict(self, first: usize, decisions: &[Decision]) -> Result<Vec<(Prediction, Option<ThinkTime>)>, TrainError> {
        match self {
            Self::External(table) => {
                Ok(table.predictions(first, decisions)?.into_iter().map(|each| (each, None)).collect())
            }
            Self::Model(predictor) => {
                check(predictor, decisions.iter().map(|each| &each.situation))?;
                let with_time = |(decision, prediction)| {
                    let think_time = predicted_time(predictor, decision, &prediction);
                    (prediction, think_time)
                };
                let predictions = Scores::predictions(predictor, decisions).map(with_time).collect();
                predictor.verify().map_err(TrainError::Prediction)?;
                Ok(predictions)
            }
        }
    }
}

enum Record {
    Sheet(Box<PredictionSheet<OutputFile>>),
    Table(Box<PredictionFile<OutputFile>>),
}

pub struct Evaluation<'a> {
    own: (Contestant<'a>, Scorecard),
    baseline: Option<(Contestant<'a>, Scorecard)>,
    judge: Option<(&'a Judge<'a>, Trial)>,
    record: Option<Record>,
    /// Games that a contestant has learned from.
    fitted_to: HashSet<GameId>,
    scored: usize,
    already_seen: usize,
    /// Moves played to which a contestant gave no chance.
    ruled_out: usize,
}

impl<'a> Evaluation<'a> {
    pub fn new(own: Contestant<'a>, baseline: Option<Contestant<'a>>) -> Self {
        let with_card = |contestant| (contestant, Scorecard::default());
        let (judge, record, fitted_to, scored, already_seen, ruled_out) = Default::default();
        Self {
            own: with_card(own),
            baseline: baseline.map(with_card),
            judge,
            record,
            fitted_to,
            scored,
            already_seen,
            ruled_out,
        }
    }

    pub fn fitted_to(self, games: &[GameId]) -> Self {
        Self { fitted_to: games.iter().copied().collect(), ..self }
    }

    pub fn judged_by(self, judge: Option<&'a Judge<'a>>) -> Self {
        Self { judge: judge.map(|judge| (judge, Trial::default())), ..self }
    }

    /// Writes a row for each position, as [`FileKind::of_predictions`] says.
    pub fn recorded_in(self, path: Option<&Path>) -> Result<Self, TrainError> {
        let Some(path) = path else { return Ok(self) };
        let record = match (FileKind::of_predictions(path), OutputFile::create(path)?) {
            (FileKind::PredictionTable, file) => Record::Table(PredictionFile::new(file)?.into()),
            (_, file) => Record::Sheet(PredictionSheet::new(file).into()),
        };
        Ok(Self { record: Some(record), ..self })
    }

    pub fn add(&mut self, positions: &Attributed) -> Result<(), TrainError> {
        let (Attributed { players, decisions }, first) = (positions, self.scored);
        let score = |(contestant, card): &mut (Contestant, Scorecard)| {
            let predictions = contestant.predict(first, decisions)?;
            for ((player, decision), (prediction, think_time)) in players.iter().zip(decisions).zip(&predictions) {
                card.add(player, decision, prediction, think_time.as_ref());
            }
            Ok::<_, TrainError>(predictions)
        };
        let predictions = score(&mut self.own)?;
        let of_baseline = self.baseline.as_mut().map(score).transpose()?.unwrap_or_default();
        let rows = || decisions.iter().zip(&predictions);
        if let Some((judge, trial)) = &mut self.judge {
            let kept = judge.kept(decisions)?;
            rows().for_each(|(decision, (prediction, _))| trial.add(&kept, decision, prediction));
        }
        match &mut self.record {
            Some(Record::Sheet(sheet)) => {
                rows().try_for_each(|(decision, (prediction, time))| sheet.add(decision, prediction, time.as_ref()))?;
            }
            Some(Record::Table(file)) => {
                let forecast = |(decision, (prediction, _)): (&Decision, &(Prediction, _))| match self.own.0 {
                    Contestant::Model(predictor) => prediction.spelt_out(predictor, &decision.situation),
                    Contestant::External(_) => prediction.spelt_out_with(None, &decision.situation),
                };
                file.add(positions, &Vec::from_iter(rows().map(forecast)))?;
            }
            None => {}
        }
        self.scored += decisions.len();
        self.already_seen += decisions.iter().filter(|each| self.fitted_to.contains(&each.game)).count();
        let rules_out = |(decision, (prediction, _)): &(&Decision, &(Prediction, _))| {
            prediction.probability_of(decision.played) == 0.0
        };
        self.ruled_out += rows().chain(decisions.iter().zip(&of_baseline)).filter(rules_out).count();
        Ok(())
    }

    pub fn finish(self) -> Result<Evaluated, TrainError> {
        let Self { scored, already_seen, ruled_out, .. } = self;
        if already_seen > 0 {
            tracing::warn!(
                "{already_seen} of these {scored} positions are from games that the player file was fitted to, which \
                 flatters it; use `adapt --hold-out N` with `eval --last N`"
            );
        }
        if ruled_out > 0 {
            tracing::warn!(
                "{ruled_out} predictions give the move played no probability, so the perplexity is infinite; \
                 give every legal move some"
            );
        }
        match self.record {
            Some(Record::Sheet(sheet)) => sheet.finish()?.commit()?,
            Some(Record::Table(file)) => file.finish()?.commit()?,
            None => {}
        }
        let judgement = self.judge.as_ref().and_then(|(judge, trial)| judge.judgement(trial));
        if self.judge.is_some() && judgement.is_none() {
            tracing::warn!("Regan's rules keep none of these positions, so there are none of his statistics");
        }
        Ok(self.own.1.evaluated(self.baseline.as_ref().map(|(_, card)| card), judgement))
    }
}
