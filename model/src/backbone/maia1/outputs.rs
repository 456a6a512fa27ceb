//! What the Maia-1 networks think of a position's legal moves, and their mean by rating.
//! Shapes: N networks, L legal moves.

use playlike_chess::Rating;

use super::boards::ValueEstimate;
use super::settings::Maia1Settings;
use crate::backbone::seam::BasePrediction;

pub struct EnsembleOutputs {
    /// `[N, L]`.
    log_probabilities: Vec<f32>,
    moves: usize,
    estimate: ValueEstimate,
    /// Some moves' places, each with the mover's value estimate after it.
    pub(super) ahead: Vec<(usize, ValueEstimate)>,
}

impl EnsembleOutputs {
    pub(super) fn new<'a>(logits: impl ExactSizeIterator<Item = &'a [f32]>, estimate: ValueEstimate) -> Self {
        let networks = logits.len();
        let log_probabilities: Vec<f32> = logits.flat_map(log_softmax).collect();
        Self { moves: log_probabilities.len() / networks, log_probabilities, estimate, ahead: Vec::new() }
    }

    fn by_network(&self, place: usize) -> impl Iterator<Item = f32> {
        self.log_probabilities[place..].iter().step_by(self.moves).copied()
    }

    /// The places of the moves to look ahead from: the likeliest, by all networks together.
    pub(super) fn likeliest(&self, settings: &Maia1Settings) -> impl Iterator<Item = usize> {
        let mut totals = Vec::from_iter((0..self.moves).map(|place| (place, self.by_network(place).sum::<f32>())));
        totals.sort_by(|a, b| b.1.total_cmp(&a.1));
        let margin = settings.networks.len() as f32 * (settings.look_ahead_floor.unwrap_or(0.0) as f32).ln();
        let least = totals.first().map_or(0.0, |&(_, highest)| highest + margin);
        totals.into_iter().filter(move |&(_, total)| total >= least).map(|(place, _)| place).take(settings.look_ahead)
    }

    /// The number of moves, the log-probabilities, the estimate, and each judged move's place and estimate.
    pub(super) fn to_floats(&self) -> Vec<f32> {
        let spelt = |ValueEstimate { lead, log_odds, draw }| [lead, log_odds, draw];
        let ahead = self.ahead.iter().flat_map(|&(place, after)| [place as f32].into_iter().chain(spelt(after)));
        [&[self.moves as f32], &*self.log_probabilities, &spelt(self.estimate), &Vec::from_iter(ahead)].concat()
    }

    pub(super) fn from_floats(values: &[f32], networks: usize) -> Option<Self> {
        let (&moves, rest) = values.split_first()?;
        let (log_probabilities, rest) = rest.split_at_checked(networks * moves as usize)?;
        let (&[lead, log_odds, draw], ahead) = rest.split_first_chunk()?;
        let judged =
            |&[place, lead, log_odds, draw]: &[f32; 4]| (place as usize, ValueEstimate { lead, log_odds, draw });
        Some(Self {
            log_probabilities: log_probabilities.into(),
            moves: moves as usize,
            estimate: ValueEstimate { lead, log_odds, draw },
            ahead: ahead.as_chunks().0.iter().map(judged).collect(),
        })
    }

    pub fn at(&self, rating: Rating, settings: &Maia1Settings) -> BasePrediction {
        let logits = self.mean(rating, settings);
        BasePrediction {
            value: self.estimate.lead,
            draw: Some(self.estimate.draw),
            move_features: (0..self.moves).flat_map(|place| self.of_move(place, &logits)).collect(),
            context_features: self.context(&logits).into(),
            logits,
        }
    }

    /// `[L]` log-probabilities: the networks' mean, weighted by a Gaussian around the rating.
    fn mean(&self, rating: Rating, settings: &Maia1Settings) -> Vec<f32> {
        let weights = log_softmax(&settings.closeness(rating));
        let mean = |place| self.by_network(place).zip(&weights).map(|(value, weight)| value * weight.exp()).sum();
        log_softmax(&Vec::from_iter((0..self.moves).map(mean)))
    }

    fn context(&self, ensemble: &[f32]) -> [f32; 3] {
        let entropy: f32 = ensemble.iter().map(|value| -value * value.exp()).sum();
        [2.0 * self.estimate.lead, 2.0 * self.estimate.lead.abs() - 1.0, entropy - 1.5]
    }

    /// Where a move stands in the mean, how far each network departs from that, and how the move looks one ply on.
    fn of_move(&self, place: usize, ensemble: &[f32]) -> impl Iterator<Item = f32> {
        let (own, weight) = (ensemble[place], |other: usize| ensemble[other].exp().max(f32::MIN_POSITIVE));
        let expected = |measure: fn(&ValueEstimate) -> f32| {
            let total: f32 = self.ahead.iter().map(|(other, _)| weight(*other)).sum();
            self.ahead.iter().map(|(other, after)| weight(*other) / total * measure(after)).sum::<f32>()
        };
        let ahead = self.ahead.iter().find(|&&(other, _)| other == place).map_or([0.0; 4], |(_, after)| {
            [
                1.0,
                10.0 * (after.lead - expected(|each| each.lead)),
                3.0 * (after.log_odds - expected(|each| each.log_odds)),
                5.0 * (after.lead - self.estimate.lead),
            ]
        });
        let departures = self.by_network(place).map(move |value| 2.0 * (value - own));
        let features = [own / 2.0 + 2.0, 4.0 * own.exp()].into_iter().chain(ahead).chain(departures);
        features.map(|value| value.clamp(-4.0, 4.0))
    }
}

fn log_softmax(logits: &[f32]) -> Vec<f32> {
    let logs = playlike_core::log_softmax(&Vec::from_iter(logits.iter().copied().map(f64::from)));
    logs.into_iter().map(|log| log as f32).collect()
}
