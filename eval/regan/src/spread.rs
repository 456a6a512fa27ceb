//! How widely z really spreads. It would be 1 if turns were independent and a rating told all.

use std::collections::BTreeMap;

use playlike_core::seed::Seed;
use playlike_eval::Statistic;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};
use statrs::statistics::Statistics;

use crate::Sums;

/// A tournament's worth.
pub(crate) const GAMES_IN_A_SET: usize = 9;
const SETS: usize = 1000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spread {
    /// The band's lowest rating.
    pub lowest: u16,
    pub player_games: usize,
    /// The standard deviation of z over random sets of player-games.
    #[serde(flatten)]
    pub deviations: BTreeMap<Statistic, f64>,
}

impl Spread {
    /// `None` if there are too few games for sets to differ.
    pub(crate) fn of(lowest: u16, games: &[Sums], seed: Seed) -> Option<Self> {
        if games.len() < 2 * GAMES_IN_A_SET {
            return None;
        }
        let mut random = seed.rng();
        let sets = Vec::from_iter((0..SETS).map(|_| games.sample(&mut random, GAMES_IN_A_SET).copied().sum::<Sums>()));
        // Sets from a small pool overlap, and so differ less than independent ones would.
        let correction = ((games.len() - 1) as f64 / (games.len() - GAMES_IN_A_SET) as f64).sqrt();
        let deviation = |statistic| {
            let deviation = sets.iter().filter_map(|set| set.projection(statistic).z).std_dev();
            deviation.is_finite().then_some((statistic, correction * deviation))
        };
        Some(Self {
            lowest,
            player_games: games.len(),
            deviations: Statistic::TESTED.into_iter().filter_map(deviation).collect(),
        })
    }

    /// The root mean square over bands.
    pub fn pooled(bands: &[Self], statistic: Statistic) -> Option<f64> {
        Some(bands.iter().filter_map(|band| band.deviations.get(&statistic)).quadratic_mean())
            .filter(|mean| mean.is_finite())
    }
}
