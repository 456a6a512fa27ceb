//! The engine's values of a position's moves, and the scaled differences between them.

use playlike_uci::Score;
use serde::{Deserialize, Serialize};

const LARGEST_VALUE: i32 = 1000;
const MATE: i32 = 2000;
const BLUNDER: i16 = 150;

/// Regan's `C`: a pawn matters less, by `1 / (1 + C |v|)`, in a position that is worth `v` already.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaling(pub f64);

impl Default for Scaling {
    fn default() -> Self {
        Self(1.0)
    }
}

impl Scaling {
    /// The integral of that factor from 0, in pawns.
    pub(crate) fn apply(self, centipawns: i16) -> f64 {
        let pawns = f64::from(centipawns) / 100.0;
        if self.0 == 0.0 { pawns } else { (self.0 * pawns.abs()).ln_1p().copysign(pawns) / self.0 }
    }

    fn differences(self, centipawns: &[i16]) -> impl Iterator<Item = f64> {
        let best = self.apply(centipawns.iter().copied().max().unwrap_or(0));
        centipawns.iter().map(move |&value| best - self.apply(value))
    }
}

/// For `n` moves, in the engine's last order, at depths 1 to `D`.
#[derive(Clone, Debug, PartialEq)]
pub struct Values {
    /// `[D, n]`, for the mover.
    centipawns: Vec<i16>,
    scaling: Scaling,
    /// `[n]`: δ, how far each move falls short of the best at depth `D`.
    pub delta: Vec<f64>,
    /// `[n]`: positive for a move that improves with depth, and negative for a trap.
    pub swing: Vec<f64>,
}

impl Values {
    /// `centipawns` is `[D, moves]`, and neither is 0.
    pub fn new(centipawns: Vec<i16>, moves: usize, scaling: Scaling) -> Self {
        let (earlier, last) = centipawns.split_at(centipawns.len() - moves);
        let delta = Vec::from_iter(scaling.differences(last));
        let mut swing = vec![0.0; moves];
        for at_depth in earlier.chunks(moves) {
            for ((sum, then), last) in swing.iter_mut().zip(scaling.differences(at_depth)).zip(&delta) {
                *sum += then - last;
            }
        }
        swing.iter_mut().for_each(|sum| *sum /= (centipawns.len() / moves) as f64);
        Self { centipawns, scaling, delta, swing }
    }

    /// Any mate is worth more than any other value, and a near one more than a far one.
    pub fn mapped(score: Score) -> i16 {
        match score {
            Score::Centipawns(value) => value.clamp(-LARGEST_VALUE, LARGEST_VALUE) as i16,
            Score::Mate(moves) => (moves.signum() * MATE - 10 * moves.clamp(-50, 50)) as i16,
        }
    }

    /// The inverse for a mate: in how many moves, and negative if the mover is mated.
    pub fn mate(value: i16) -> Option<i16> {
        (i32::from(value).abs() > LARGEST_VALUE).then(|| value.signum() * (MATE as i16 - value.abs()) / 10)
    }

    pub fn moves(&self) -> usize {
        self.delta.len()
    }

    pub fn depth(&self) -> usize {
        self.centipawns.len() / self.moves()
    }

    /// In centipawns. Depths count from 1.
    pub fn at_depth(&self, depth: usize) -> &[i16] {
        &self.centipawns[(depth - 1) * self.moves()..][..self.moves()]
    }

    pub fn last(&self) -> &[i16] {
        self.at_depth(self.depth())
    }

    pub fn delta_at_depth(&self, depth: usize) -> impl Iterator<Item = f64> {
        self.scaling.differences(self.at_depth(depth))
    }

    /// In centipawns, unscaled.
    pub fn loss_at_depth(&self, option: usize, depth: usize) -> i16 {
        let values = self.at_depth(depth);
        values.iter().max().unwrap_or(&0) - values[option]
    }

    pub fn is_blunder_at_depth(&self, option: usize, depth: usize) -> bool {
        self.loss_at_depth(option, depth) >= BLUNDER
    }
}
