//! Cross-entropies against what happened, mixed with what a teacher predicts.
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

/// `[1]`, of `[B, classes]` logits, with the softmax over the legal moves.
pub fn policy_loss(logits: Tensor<2>, examples: &[Example], architecture: &Architecture, share: f32) -> Tensor<1> {
    let (shape @ [rows, width], device) = (logits.dims(), logits.device().without_autodiff());
    let (mut targets, mut mask) = (vec![0.0; rows * width], vec![RULED_OUT; rows * width]);
    for (first, Example { situation, played, teacher, .. }) in (0..).step_by(width).zip(examples) {
        let position = &situation.position;
        for (class, legal) in architecture.classes(position).into_iter().zip(position.legal_moves()) {
            mask[first + class] = 0.0;
            targets[first + class] = teacher.as_ref().map_or(0.0, |soft| share * soft.probability_of(legal) as f32);
        }
        targets[first + architecture.target(position, *played).chosen] += 1.0 - teacher.as_ref().map_or(0.0, |_| share);
    }
    cross_entropy(logits + floats(mask, shape, &device), targets)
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
