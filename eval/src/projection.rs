//! What a model projects of an engine's statistics, against what the player did (Regan's z-scores).

use std::collections::BTreeMap;
use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

/// The mean, over turns, of some score of the move played.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Statistic {
    /// Move match: it is the engine's first.
    Mm,
    /// Equal top value: it is worth as much as the engine's first.
    Ev,
    /// Average scaled difference: how much less it is worth.
    Asd,
    /// How much better it looks at the last depth than at the others.
    Swing,
    /// It loses 1.5 pawns or more.
    Blunder,
}

impl Statistic {
    pub const ALL: [Self; 5] = [Self::Mm, Self::Ev, Self::Asd, Self::Swing, Self::Blunder];
    /// Those that a player is tested on.
    pub const TESTED: [Self; 3] = [Self::Mm, Self::Ev, Self::Asd];
    /// Those that a model is judged on.
    pub const JUDGED: [Self; 4] = [Self::Mm, Self::Ev, Self::Asd, Self::Blunder];

    /// 1 if stronger play raises it, and else -1.
    pub fn sign(self) -> f64 {
        if matches!(self, Self::Asd | Self::Blunder) { -1.0 } else { 1.0 }
    }

    /// Regan's `k`: how much wider z spreads than if turns were independent.
    pub fn adjustment(self) -> f64 {
        match self {
            Self::Mm | Self::Ev => 1.15,
            Self::Asd => 1.4,
            Self::Swing | Self::Blunder => 1.0,
        }
    }

    /// With its unit.
    pub fn show(self, value: f64) -> String {
        if matches!(self, Self::Asd | Self::Swing) { format!("{value:.4}") } else { format!("{:.2}%", 100.0 * value) }
    }
}

impl fmt::Display for Statistic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["move match", "equal top value", "scaled difference", "swing", "blunders"][*self as usize])
    }
}

/// Sums over turns, each of them a multinomial trial.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trials {
    pub turns: u64,
    pub actual: f64,
    pub projected: f64,
    pub variance: f64,
}

impl AddAssign for Trials {
    fn add_assign(&mut self, other: Self) {
        self.turns += other.turns;
        self.actual += other.actual;
        self.projected += other.projected;
        self.variance += other.variance;
    }
}

/// Means over turns.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Projection {
    pub actual: f64,
    pub projected: f64,
    pub sigma: f64,
    /// Positive if the play was stronger than projected. `None` where `sigma` is 0.
    pub z: Option<f64>,
    pub z_adjusted: Option<f64>,
    /// What z was divided by.
    pub k: f64,
}

impl Trials {
    pub fn projection(self, statistic: Statistic, k: f64) -> Projection {
        let mean = |sum: f64| sum / self.turns.max(1) as f64;
        let (actual, projected, sigma) = (mean(self.actual), mean(self.projected), mean(self.variance.sqrt()));
        let z = (sigma > 0.0).then(|| statistic.sign() * (actual - projected) / sigma);
        Projection { actual, projected, sigma, z, z_adjusted: z.map(|z| z / k), k }
    }
}

/// How a model errs beside the people whom it predicts, on the turns that Regan's rules keep.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub turns: u64,
    #[serde(flatten)]
    pub statistics: BTreeMap<Statistic, Projection>,
    /// The Intrinsic Performance Rating of the model's probabilities. `None` without a calibration.
    pub ipr: Option<f64>,
    /// That of the moves played.
    pub actual_ipr: Option<f64>,
}

impl Judgement {
    /// The statistics are over all turns, and the ratings are means weighted by turns.
    pub fn pooled(parts: &[&Self]) -> Option<Self> {
        let turns = Some(parts.iter().map(|part| part.turns).sum::<u64>()).filter(|&turns| turns > 0)?;
        let mut sums = BTreeMap::<Statistic, Trials>::new();
        for part in parts {
            for (&statistic, each) in &part.statistics {
                let [actual, projected, sigma] =
                    [each.actual, each.projected, each.sigma].map(|mean| mean * part.turns as f64);
                *sums.entry(statistic).or_default() +=
                    Trials { turns: part.turns, actual, projected, variance: sigma * sigma };
            }
        }
        let mean = |rating: fn(&Self) -> Option<f64>| {
            parts.iter().map(|part| Some(rating(part)? * part.turns as f64 / turns as f64)).sum()
        };
        Some(Self {
            turns,
            statistics: sums.into_iter().map(|(each, sums)| (each, sums.projection(each, each.adjustment()))).collect(),
            ipr: mean(|part| part.ipr),
            actual_ipr: mean(|part| part.actual_ipr),
        })
    }
}
