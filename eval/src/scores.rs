//! The two metrics: top-1 accuracy, and perplexity over the legal moves.

use std::collections::BTreeMap;
use std::iter::Sum;
use std::ops::AddAssign;

use playlike_chess::{Decision, GameId, Prediction, Predictor, ThinkTime};
use serde::{Deserialize, Serialize};

use crate::{Calibration, Judgement, Phase, Slice, ThinkTally, nullable, predicted_time};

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

/// Of the predicted chances of a win, a draw and a loss, in finished games.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ResultTally {
    positions: u64,
    nll: f64,
}

impl ResultTally {
    /// Keeps one upset from making the mean infinite.
    const LEAST_CHANCE: f64 = 1e-6;

    fn of(decision: &Decision, prediction: &Prediction) -> Self {
        let Some((outcome, wdl)) = decision.outcome.zip(prediction.wdl()) else { return Self::default() };
        let chance = [wdl.loss, wdl.draw, wdl.win][(outcome + 1) as usize];
        Self { positions: 1, nll: -chance.max(Self::LEAST_CHANCE).ln() }
    }

    pub fn cross_entropy(self) -> Option<f64> {
        (self.positions > 0).then(|| self.nll / self.positions as f64)
    }
}

impl AddAssign for ResultTally {
    fn add_assign(&mut self, other: Self) {
        (self.positions, self.nll) = (self.positions + other.positions, self.nll + other.nll);
    }
}

/// How one predictor did on some decisions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    /// The game is the unit that intervals resample.
    pub games: BTreeMap<GameId, Tally>,
    pub phases: BTreeMap<Phase, Tally>,
    pub calibration: Calibration,
    #[serde(default)]
    pub slices: BTreeMap<Slice, BTreeMap<GameId, Tally>>,
    #[serde(default, skip_serializing_if = "ThinkTally::is_empty")]
    pub think_time: ThinkTally,
    #[serde(default)]
    pub results: ResultTally,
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
            scores.add(decision, &prediction, predicted_time(predictor, decision, &prediction).as_ref());
        }
        scores
    }

    pub fn add(&mut self, decision: &Decision, prediction: &Prediction, think_time: Option<&ThinkTime>) {
        *self.games.entry(decision.game).or_default() += Tally::of(decision, prediction);
        if let Some(&(likeliest, probability)) = prediction.moves.first() {
            self.calibration.record(probability, likeliest == decision.played);
        }
        self.think_time += ThinkTally::of(decision, think_time);
        self.results += ResultTally::of(decision, prediction);
        self.add_to_slices(decision, prediction, true);
    }

    /// A move that is not scored counts in no total. Of the phases, it counts in the first plies alone.
    pub fn add_to_slices(&mut self, decision: &Decision, prediction: &Prediction, is_scored: bool) {
        let (tally, phase) = (Tally::of(decision, prediction), Phase::of(decision));
        if is_scored || phase == Phase::FirstPlies {
            *self.phases.entry(phase).or_default() += tally;
        }
        for slice in Slice::ALL.into_iter().filter(|slice| slice.holds(decision, is_scored)) {
            *self.slices.entry(slice).or_default().entry(decision.game).or_default() += tally;
        }
    }

    /// Of a slice, or with `None` of the scored moves.
    pub fn games_in(&self, slice: Option<Slice>) -> Option<&BTreeMap<GameId, Tally>> {
        slice.map_or(Some(&self.games), |slice| self.slices.get(&slice))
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
