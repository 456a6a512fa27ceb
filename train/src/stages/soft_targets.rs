//! Cross-entropies against what happened, mixed with what a teacher predicts, or smoothed.
//!
//! One move played says little about a position. A teacher's whole distribution gives a far less noisy gradient.

use burn::tensor::Tensor;
use burn::tensor::activation::log_softmax;
use playlike_chess::shakmaty::Position;
use playlike_data::batches::Example;
use playlike_model::Architecture;
use playlike_nn::tensors::floats;

/// Added to the logits of classes that are no legal move.
const RULED_OUT: f32 = -1e4;

/// What the policy's targets hold besides the move played.
pub struct SoftTargets {
    /// The teacher's share, in the examples that have its prediction.
    pub teacher: f32,
    /// The share that is then spread evenly over the legal moves.
    pub smoothing: f32,
    /// Whether the softmax runs over the legal moves only. It always does for a network that is told the rules.
    pub masks_illegal: bool,
}

impl SoftTargets {
    /// `[1]`, of `[B, classes]` logits.
    pub fn policy_loss(&self, logits: Tensor<2>, examples: &[Example], architecture: &Architecture) -> Tensor<1> {
        let (shape @ [rows, width], device) = (logits.dims(), logits.device().without_autodiff());
        let of_illegal = if self.masks_illegal || !architecture.reads_only_the_board() { RULED_OUT } else { 0.0 };
        let (mut targets, mut mask) = (vec![0.0; rows * width], vec![of_illegal; rows * width]);
        for (first, Example { situation, played, teacher, .. }) in (0..).step_by(width).zip(examples) {
            let (position, share) = (&situation.position, teacher.as_ref().map_or(0.0, |_| self.teacher));
            let (classes, chosen) = (architecture.classes(position), architecture.target(position, *played).chosen);
            for (&class, legal) in classes.iter().zip(position.legal_moves()) {
                let taught = teacher.as_ref().map_or(0.0, |soft| share * soft.probability_of(legal) as f32);
                let sharp = taught + if class == chosen { 1.0 - share } else { 0.0 };
                targets[first + class] = (1.0 - self.smoothing) * sharp + self.smoothing / classes.len() as f32;
                mask[first + class] = 0.0;
            }
        }
        cross_entropy(logits + floats(mask, shape, &device), targets)
    }
}

/// `[1]`, of `[B, 3]` logits of a win, a draw and a loss. An unfinished game adds only the teacher's part.
pub fn result_loss(logits: Tensor<2>, examples: &[Example], share: f32) -> Tensor<1> {
    let target = |Example { outcome, teacher, .. }: &Example| {
        let real = [1, 0, -1].map(|each| f32::from(*outcome == Some(each)));
        let Some(soft) = teacher.as_ref().and_then(|teacher| teacher.wdl()) else { return real };
        let soft = [soft.win, soft.draw, soft.loss];
        std::array::from_fn(|place| share * soft[place] as f32 + (1.0 - share) * real[place])
    };
    cross_entropy(logits, examples.iter().flat_map(target).collect())
}

fn cross_entropy(logits: Tensor<2>, targets: Vec<f32>) -> Tensor<1> {
    let (shape, device) = (logits.dims(), logits.device().without_autodiff());
    (log_softmax(logits, 1) * floats(targets, shape, &device)).sum() / -(shape[0] as f64)
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;
    use playlike_chess::{Decision, GameId, Line, MoveIndex, Rating};
    use playlike_nn::tensors::to_host;

    use super::*;

    #[test]
    fn smoothing_spreads_its_share_over_the_legal_moves() {
        let (line, rating) = (Line::default(), Rating::TYPICAL);
        let (situation, played) = (line.situation(rating, rating), line.legal_move("e4").unwrap());
        let decision = Decision { situation, played, think_time: None, outcome: None, game: GameId(0), ply: 0 };
        let mut logits = vec![0.0; MoveIndex::COUNT];
        logits[decision.move_index().index()] = 2.0;
        for (masks_illegal, others) in [(true, 19.0), (false, 1879.0)] {
            let logits = floats(logits.clone(), [1, MoveIndex::COUNT], &Device::flex());
            let targets = SoftTargets { teacher: 0.0, smoothing: 0.2, masks_illegal };
            let loss = targets.policy_loss(logits, &[Example::new(&decision, [0; 2])], &Architecture::default());
            let expected = (2_f32.exp() + others).ln() - 2.0 * (0.8 + 0.2 / 20.0);
            assert!((to_host(loss)[0] - expected).abs() < 1e-4);
        }
    }
}
