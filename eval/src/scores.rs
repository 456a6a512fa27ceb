//! The two metrics: top-1 accuracy, and perplexity over the legal moves.

use std::collections::BTreeMap;
use std::iter::Sum;
use std::ops::AddAssign;

use playlike_chess::{Decision, GameId, Prediction, Predictor};
use serde::{Deserialize, Serialize};

use crate::{Calibration, Judgement, Phase, nullable};

const DECISIONS_PER_CALL: usize = 2048;

/// What the metrics are made from. Unlike them, it can be added up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub positions: u64,
    pub hits: u64,
    /// The sum of `-ln p(move played)`.
    #[serde(deserialize_with = "nullable::number")]
    #[serde(rename = "surprise")]
    pub nll: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Metrics {
    pub positions: u64,
    #[serde(deserialize_with = "nullable::number")]
    pub top1: f64,
    #[serde(deserialize_with = "nullable::number")]
    pub perplexity: f64,
}

impl Tally {
    pub fn of(decision: &Decision, prediction: &Prediction) -> Self {
        Self {
            positions: 1,
            hits: (prediction.likeliest() == Some(decision.played)).into(),
            nll: -prediction.probability_of(decision.played).ln(),
        }
    }

    pub fn metrics(self) -> Metrics {
        let count = self.positions as f64;
        Metrics { positions: self.positions, top1: self.hits as f64 / count, perplexity: (self.nll / count).exp() }
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.positions += other.positions;
        self.hits += other.hits;
        self.nll += other.nll;
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        let mut total = Self::default();
        tallies.for_each(|tally| total += tally);
        total
    }
}

/// How one predictor did on some decisions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    /// The game is the unit that intervals resample.
    pub games: BTreeMap<GameId, Tally>,
    pub phases: BTreeMap<Phase, Tally>,
    pub calibration: Calibration,
    /// Where there is an engine's analysis.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judgement: Option<Judgement>,
}

impl Scores {
    pub fn of(predictor: &dyn Predictor, decisions: &[Decision]) -> Self {
        Self::watching(predictor, decisions, |_, _| {})
    }

    /// Also shows each prediction to `watch`.
    pub fn watching(
        predictor: &dyn Predictor,
        decisions: &[Decision],
        mut watch: impl FnMut(&Decision, &Prediction),
    ) -> Self {
        let mut scores = Self::default();
        for (decision, prediction) in Self::predictions(predictor, decisions) {
            watch(decision, &prediction);
            let tally = Tally::of(decision, &prediction);
            *scores.games.entry(decision.game).or_default() += tally;
            *scores.phases.entry(Phase::of(decision)).or_default() += tally;
            if let Some(&(likeliest, probability)) = prediction.moves.first() {
                scores.calibration.record(probability, likeliest == decision.played);
            }
        }
        scores
    }

    /// Each decision with its prediction, worked out a bounded number at a time.
    pub fn predictions<'a>(
        predictor: &'a dyn Predictor,
        decisions: &'a [Decision],
    ) -> impl Iterator<Item = (&'a Decision, Prediction)> {
        decisions.chunks(DECISIONS_PER_CALL).flat_map(|decisions| {
            let situations: Vec<_> = decisions.iter().map(|decision| &decision.situation).collect();
            decisions.iter().zip(predictor.predict(&situations))
        })
    }

    pub fn total(&self) -> Tally {
        self.games.values().copied().sum()
    }
}
