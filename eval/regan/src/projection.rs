//! All that some probabilities project for some turns, against the moves played.

use std::collections::BTreeMap;
use std::iter::Sum;

use playlike_eval::{Projection, Statistic, Trials};
use rayon::prelude::*;
use serde::Serialize;

use crate::{Form, Parameters, Turn};

pub(crate) const RANKS: usize = 10;
/// Sums are taken over fixed stretches, so that the number of threads cannot change their rounding.
pub(crate) const STRETCH: usize = 128;

#[derive(Clone, Copy, Debug, Default)]
pub struct Sums {
    trials: [Trials; Statistic::ALL.len()],
    hits: u64,
    nll: f64,
    worst_nll: f64,
    pub(crate) ranks: [Trials; RANKS],
}

#[derive(Clone, Debug, Serialize)]
pub struct Assessment {
    pub turns: u64,
    #[serde(flatten)]
    pub statistics: BTreeMap<Statistic, Projection>,
    /// Ties go to the engine's order.
    pub top1: f64,
    /// The mean of `-ln p(move played)`.
    pub nll: f64,
    pub perplexity: f64,
    pub worst_nll: f64,
    /// The shares of the engine's first ten moves.
    pub rank_projected: [f64; RANKS],
    pub rank_actual: [f64; RANKS],
}

impl Sums {
    /// `log_p` is `[n]`, in the engine's order.
    pub fn of_turn(turn: &Turn, log_p: &[f64]) -> Self {
        let p = Vec::from_iter(log_p.iter().map(|log_p| log_p.exp()));
        let trial = |statistic| {
            let weighted = p.iter().enumerate().map(|(option, p)| (p, turn.worth(statistic, option)));
            let weighted = Vec::from_iter(weighted);
            let projected: f64 = weighted.iter().map(|(p, worth)| *p * worth).sum();
            let variance = weighted.iter().map(|(p, worth)| *p * (worth - projected).powi(2)).sum();
            Trials { turns: 1, actual: turn.actual(statistic), projected, variance }
        };
        let rank = |rank: usize| {
            let p = p.get(rank).copied().unwrap_or(0.0);
            Trials { turns: 1, actual: (rank == turn.played).into(), projected: p, variance: p * (1.0 - p) }
        };
        let likeliest = (0..p.len()).fold(0, |best, option| if log_p[option] > log_p[best] { option } else { best });
        Self {
            trials: Statistic::ALL.map(trial),
            hits: (likeliest == turn.played).into(),
            nll: -log_p[turn.played],
            worst_nll: -log_p[turn.played],
            ranks: std::array::from_fn(rank),
        }
    }

    pub fn of_model(turns: &[&Turn], form: Form, parameters: Parameters) -> Self {
        Self::of_each(turns, form, |_| parameters)
    }

    pub(crate) fn of_each(turns: &[&Turn], form: Form, parameters: impl Fn(&Turn) -> Parameters + Sync) -> Self {
        let of_turn = |turn: &&Turn| Self::of_turn(turn, &form.log_probabilities(&turn.values, parameters(turn)));
        let stretches: Vec<Self> = turns.par_chunks(STRETCH).map(|turns| turns.iter().map(of_turn).sum()).collect();
        stretches.into_iter().sum()
    }

    pub fn turns(&self) -> u64 {
        self.trials[0].turns
    }

    pub fn trials(&self, statistic: Statistic) -> Trials {
        self.trials[statistic as usize]
    }

    /// With Regan's own adjustment.
    pub fn projection(&self, statistic: Statistic) -> Projection {
        self.trials(statistic).projection(statistic, statistic.adjustment())
    }

    pub fn assessment(&self) -> Assessment {
        let count = self.turns() as f64;
        Assessment {
            turns: self.turns(),
            statistics: Statistic::ALL.into_iter().map(|each| (each, self.projection(each))).collect(),
            top1: self.hits as f64 / count,
            nll: self.nll / count,
            perplexity: (self.nll / count).exp(),
            worst_nll: self.worst_nll,
            rank_projected: self.ranks.map(|rank| rank.projected / count),
            rank_actual: self.ranks.map(|rank| rank.actual / count),
        }
    }
}

impl Sum for Sums {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |mut all, part| {
            let pairs = all.trials.iter_mut().zip(part.trials).chain(all.ranks.iter_mut().zip(part.ranks));
            pairs.for_each(|(all, part)| *all += part);
            all.hits += part.hits;
            all.nll += part.nll;
            all.worst_nll = all.worst_nll.max(part.worst_nll);
            all
        })
    }
}
