//! What kind of games a collection holds.

use std::collections::BTreeMap;
use std::fmt::Display;

use playlike_chess::RatingBin;
use serde::{Deserialize, Serialize};

use crate::{Game, Site, Speed};

/// Counts of games, unless they say otherwise.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// YYYYMMDD, with 0 for an unknown month or day.
    pub first_date: Option<u32>,
    pub last_date: Option<u32>,
    pub undated: u64,
    pub with_clocks: u64,
    /// Of the games whose speed is known.
    pub speeds: BTreeMap<Speed, u64>,
    pub sites: BTreeMap<Site, u64>,
    /// Sides, of which a game has two, by the bin of their rating.
    pub rating_bins: [u64; RatingBin::COUNT],
}

impl Profile {
    pub(crate) fn add(&mut self, game: &Game) {
        match game.played_at.date {
            0 => self.undated += 1,
            date => self.include_date(date),
        }
        self.with_clocks += u64::from(!game.clocks.is_empty());
        game.speed.into_iter().for_each(|speed| *self.speeds.entry(speed).or_default() += 1);
        *self.sites.entry(game.site).or_default() += 1;
        game.ratings.iter().for_each(|rating| self.rating_bins[rating.bin().index()] += 1);
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        [other.first_date, other.last_date].into_iter().flatten().for_each(|date| self.include_date(date));
        self.undated += other.undated;
        self.with_clocks += other.with_clocks;
        add_counts(&mut self.speeds, &other.speeds);
        add_counts(&mut self.sites, &other.sites);
        self.rating_bins.iter_mut().zip(other.rating_bins).for_each(|(sides, more)| *sides += more);
    }

    fn include_date(&mut self, date: u32) {
        self.first_date = Some(self.first_date.map_or(date, |first| first.min(date)));
        self.last_date = self.last_date.max(Some(date));
    }

    /// A note, if the games' ratings come from more than one scale.
    pub(crate) fn mixture(&self) -> Option<String> {
        let (speeds, sites) = (several("speeds", &self.speeds), several("sites", &self.sites));
        let remedy = match (&speeds, &sites) {
            (Some(_), Some(_)) => "`--speed` picks one speed, and each site's files can be given alone",
            (Some(_), None) => "`--speed` picks one",
            (None, Some(_)) => "each site's files can be given alone",
            (None, None) => return None,
        };
        let mixed = Vec::from_iter(speeds.into_iter().chain(sites)).join(" and ");
        Some(format!("these games mix {mixed}, whose ratings are on different scales; {remedy}"))
    }

    pub(crate) fn log_mixture(&self) {
        self.mixture().into_iter().for_each(|note| tracing::info!("note: {note}"));
    }
}

fn several(kinds: &str, counts: &BTreeMap<impl Display, u64>) -> Option<String> {
    let list = Vec::from_iter(counts.iter().map(|(kind, games)| format!("{kind} {games}"))).join(", ");
    (counts.len() > 1).then(|| format!("{kinds} ({list})"))
}

pub(crate) fn add_counts<Key: Copy + Ord>(counts: &mut BTreeMap<Key, u64>, more: &BTreeMap<Key, u64>) {
    more.iter().for_each(|(&key, count)| *counts.entry(key).or_default() += count);
}
