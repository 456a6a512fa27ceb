//! From scaled differences to probabilities.
//!
//! Each move gets a perceived inferiority `z`, which is 0 for the favourite `f`. Regan's main equation is
//! `ln p_f / ln p_i = exp(-z_i)`, with probabilities that add up to 1.

use std::f64::consts::LN_2;

use serde::{Deserialize, Serialize};

use crate::Values;

/// Keeps `exp(z)` finite.
const LARGEST_Z: f64 = 500.0;
/// A small `c` would magnify a rounding error into a preference.
const TIE: f64 = 1e-12;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameters {
    /// Sensitivity: smaller is stronger.
    pub s: f64,
    /// Consistency: larger is stronger.
    pub c: f64,
    /// Heave: how much a move's early looks count.
    pub h: f64,
    /// The share of probability that is spread evenly over all moves.
    pub eps: f64,
}

impl Parameters {
    pub const fn new(s: f64, c: f64) -> Self {
        Self { s, c, h: 0.0, eps: 0.0 }
    }
}

/// How the inferiority comes from the values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Variant {
    /// `x = δ + h swing` is measured from its least.
    #[default]
    Shift,
    /// A negative `x` counts as 0.
    Literal,
    /// No heave, but a Gaussian mean over depths.
    DepthWeighted { peak_depth: f64, width: f64 },
}

/// How the probabilities come from the inferiority.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Link {
    /// The main equation.
    #[default]
    Power,
    /// `softmax(-z)`.
    LogLinear,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Form {
    pub variant: Variant,
    pub link: Link,
}

impl Form {
    /// `[n]`: `ln p`.
    pub fn log_probabilities(self, values: &Values, parameters: Parameters) -> Vec<f64> {
        let mut choice = Choice::default();
        choice.work_out(self, &self.log_gaps(values, parameters.h), values.moves(), parameters);
        (0..values.moves()).map(|option| choice.floored(option, parameters.eps)).collect()
    }

    /// `[n]`: `z`.
    pub fn inferiority(self, values: &Values, parameters: Parameters) -> Vec<f64> {
        let mut choice = Choice::default();
        choice.perceive(self.variant, &self.log_gaps(values, parameters.h), values.moves(), parameters);
        choice.z
    }

    /// `ln x`, which is all that `s` and `c` act on: `[n]`, or `[D, n]` when depths are weighted.
    pub(crate) fn log_gaps(self, values: &Values, h: f64) -> Vec<f64> {
        let floor = match self.variant {
            Variant::DepthWeighted { .. } => {
                return (1..=values.depth()).flat_map(|depth| values.delta_at_depth(depth)).map(f64::ln).collect();
            }
            Variant::Shift => f64::NEG_INFINITY,
            Variant::Literal => 0.0,
        };
        let gaps = values.delta.iter().zip(&values.swing).map(|(delta, swing)| (delta + h * swing).max(floor));
        let least = gaps.clone().fold(f64::INFINITY, f64::min);
        let origin = if self.variant == Variant::Shift { least } else { 0.0 };
        gaps.map(|x| (if x - least <= TIE { least } else { x } - origin).ln()).collect()
    }
}

/// One turn's probabilities, before the floor. It is reused from turn to turn, to spare allocations.
#[derive(Default)]
pub(crate) struct Choice {
    /// `(x / s)^c`, of which `z` is the excess over the favourite's.
    pub powers: Vec<f64>,
    pub z: Vec<f64>,
    pub favourite: usize,
    /// `-ln p`.
    pub nll: Vec<f64>,
    pub p: Vec<f64>,
}

impl Choice {
    pub fn work_out(&mut self, form: Form, log_gaps: &[f64], moves: usize, parameters: Parameters) {
        self.perceive(form.variant, log_gaps, moves, parameters);
        self.nll.clear();
        self.p.clear();
        match form.link {
            _ if moves == 1 => (self.nll, self.p) = (vec![0.0], vec![1.0]),
            Link::Power => self.solve(),
            Link::LogLinear => {
                self.p.extend(self.z.iter().map(|z| (-z).exp()));
                let total: f64 = self.p.iter().sum();
                self.p.iter_mut().for_each(|p| *p /= total);
                let log_total = total.ln();
                self.nll.extend(self.z.iter().map(|z| z + log_total));
            }
        }
    }

    /// `ln p` after the floor.
    pub fn floored(&self, option: usize, eps: f64) -> f64 {
        if eps == 0.0 { -self.nll[option] } else { ((1.0 - eps) * self.p[option] + eps / self.p.len() as f64).ln() }
    }

    pub fn is_capped(&self, option: usize) -> bool {
        self.z[option] == LARGEST_Z
    }

    fn perceive(&mut self, variant: Variant, log_gaps: &[f64], moves: usize, Parameters { s, c, .. }: Parameters) {
        let log_s = s.ln();
        self.powers.clear();
        self.powers.extend(log_gaps.iter().map(|log_gap| (c * (log_gap - log_s)).exp()));
        if let Variant::DepthWeighted { peak_depth, width } = variant {
            // The weights need not add up to 1, as only differences between moves count.
            let penalty = |depth: usize| ((depth + 1) as f64 - peak_depth).powi(2) / (2.0 * width * width);
            for option in 0..moves {
                let terms = self.powers[option..].iter().step_by(moves).enumerate();
                let terms = terms.map(|(depth, power)| power + penalty(depth));
                let least = terms.clone().fold(f64::INFINITY, f64::min);
                self.powers[option] = least - terms.map(|term| (least - term).exp()).sum::<f64>().ln();
            }
            self.powers.truncate(moves);
        }
        let least = self.powers.iter().copied().fold(f64::INFINITY, f64::min);
        self.z.clear();
        self.z.extend(self.powers.iter().map(|power| (power - least).min(LARGEST_Z)));
        self.favourite = self.z.iter().position(|&z| z == 0.0).unwrap_or(0);
    }

    /// With `a = -ln p_f` and `k = exp(z)`, the others' probability `Σ exp(-a k)` must be `1 - exp(-a)`.
    ///
    /// The difference of their logarithms falls with `a` and is convex, so Newton's method climbs to its root from
    /// any point below. Solving for `p_f` itself would fail where that rounds to 1.
    fn solve(&mut self) {
        let favourite = self.favourite;
        self.nll.extend(self.z.iter().map(|z| z.exp()));
        self.p.resize(self.z.len(), 0.0);
        let (k, p) = (&mut self.nll, &mut self.p);
        k[favourite] = f64::MAX;
        let runner_up = k.iter().copied().fold(f64::MAX, f64::min);

        // Here the favourite and the runner-up alone have all the probability, or more.
        let mut a = LN_2 / runner_up;
        let (mut step, mut others) = (0.0, 0.0);
        for _ in 0..100 {
            a += step;
            let (mut total, mut moment) = (0.0, 0.0);
            for (p, &k) in p.iter_mut().zip(&*k) {
                let excess = a * (k - runner_up);
                *p = if excess < 700.0 { (-excess).exp() } else { 0.0 };
                total += *p;
                moment += *p * k;
            }
            others = -(-a).exp_m1();
            step = ((total / others).ln() - a * runner_up) / (moment / total + (1.0 - others) / others);
            if step.abs() < 1e-8 * a {
                break;
            }
        }
        // The last step is so short that a first-order change of `p` is exact to rounding.
        let scale = (-a * runner_up).exp();
        a += step;
        for (p, k) in p.iter_mut().zip(k.iter_mut()) {
            *p = if *p == 0.0 { 0.0 } else { *p * scale * (1.0 - step * *k) };
            *k *= a;
        }
        (k[favourite], p[favourite]) = (a, (1.0 - others) * (1.0 - step));
    }
}
