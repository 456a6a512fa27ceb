//! What the matcher is shown of a player's move.

use std::sync::Arc;

use burn::tensor::{Device, Tensor};
use playlike_chess::shakmaty::Position;
use playlike_chess::{Decision, Planes, Prediction, Situation};
use playlike_nn::tensors::{floats, to_host};

use crate::{Frozen, Tokenisation};

/// The matcher reads the first, and how the second differs from it.
#[derive(Clone, Debug)]
pub struct MoveVectors {
    pub before: Arc<[f32]>,
    pub after: Arc<[f32]>,
}

/// A move in little room, from which [`Frozen::move_vectors`] are quickly had.
#[derive(Clone, Debug)]
pub enum MatcherInput {
    /// The paper's: the tower's view of the boards before and after the move.
    Boards(Arc<[Planes; 2]>),
    /// The move embeddings that the population's move is expected to have, and those of the move played. Their
    /// difference is the direction in which this move pulls an embedding.
    Features(MoveVectors),
}

impl Frozen {
    pub fn matcher_inputs(&self, decisions: &[Decision]) -> Vec<MatcherInput> {
        match self.model().architecture() {
            paper if paper.reads_only_the_board() => {
                decisions.iter().map(|each| MatcherInput::Boards(Arc::new(Planes::around(each)))).collect()
            }
            other if other.tokens == Tokenisation::Squares => self.move_embeddings(decisions),
            _ => self.origins_and_targets(decisions),
        }
    }

    pub fn move_vectors(&self, matcher_inputs: &[MatcherInput]) -> Vec<MoveVectors> {
        let boards = matcher_inputs.iter().flat_map(|matcher_input| match matcher_input {
            MatcherInput::Boards(boards) => &boards[..],
            MatcherInput::Features(_) => &[],
        });
        let mut features = self.features_of_boards(&Vec::from_iter(boards.copied())).into_iter();
        let mut next = || features.next().expect("each board has features").squares;
        let resolve = |matcher_input: &MatcherInput| match matcher_input {
            MatcherInput::Boards(_) => MoveVectors { before: next(), after: next() },
            MatcherInput::Features(features) => features.clone(),
        };
        matcher_inputs.iter().map(resolve).collect()
    }

    fn move_embeddings(&self, decisions: &[Decision]) -> Vec<MatcherInput> {
        let width = self.model().architecture().embedding.get();
        let matcher_input = |(decision, (logits, move_embeddings)): (&Decision, (Vec<f32>, Vec<f32>))| {
            let legal = decision.situation.position.legal_moves();
            let logits = legal.iter().copied().zip(logits.into_iter().map(f64::from));
            let (prediction, mut expected) = (Prediction::from_logits(logits.collect(), 0.0), vec![0.0; width]);
            for (&legal, move_embeddings) in legal.iter().zip(move_embeddings.chunks(width)) {
                let probability = prediction.probability_of(legal) as f32;
                expected.iter_mut().zip(move_embeddings).for_each(|(sum, value)| *sum += probability * value);
            }
            let played = self.model().architecture().target(&decision.situation.position, decision.move_index()).chosen;
            MatcherInput::Features(MoveVectors {
                before: expected.into(),
                after: move_embeddings[played * width..][..width].into(),
            })
        };
        // In parts, since all of the moves' embeddings take many times the room of the result.
        let of_part = |decisions: &[Decision]| {
            let outputs =
                self.forward(&Vec::from_iter(decisions.iter().map(|each| &each.situation)), None, |part, out, _| {
                    let [_, slots] = out.policy.dims();
                    let (logits, move_embeddings) =
                        (to_host(out.policy), out.move_embeddings.map(to_host).unwrap_or_default());
                    let rows = logits.chunks(slots).zip(move_embeddings.chunks(slots * width)).take(part.len());
                    rows.map(|(logits, move_embeddings)| (logits.to_vec(), move_embeddings.to_vec())).collect()
                });
            Vec::from_iter(decisions.iter().zip(outputs).map(matcher_input))
        };
        decisions.chunks(1024).flat_map(of_part).collect()
    }

    /// A pretrained backbone sees a board only from the side to move, so its views before and after a move cannot be
    /// compared. The features of the move's origin and of its target stand in for them.
    fn origins_and_targets(&self, decisions: &[Decision]) -> Vec<MatcherInput> {
        let channels = self.model().architecture().channels();
        let matcher_input = |decision: &Decision, squares: &[f32]| {
            let Situation { position, .. } = &decision.situation;
            let [before, after] = playlike_chess::mirrored_squares(decision.played, position.turn())
                .map(|square| squares[square as usize * channels..][..channels].into());
            MatcherInput::Features(MoveVectors { before, after })
        };
        let of_part = |decisions: &[Decision]| {
            let features = self.features_of(decisions.iter().map(|each| &each.situation));
            Vec::from_iter(
                decisions.iter().zip(features).map(|(each, features)| matcher_input(each, &features.squares)),
            )
        };
        decisions.chunks(1024).flat_map(of_part).collect()
    }
}

/// `[B, H, 2F]`: the features before each move, and how the move changed them.
pub(super) fn move_sets(sets: &[&[MoveVectors]], device: &Device) -> Tensor<3> {
    let shape = [sets.len(), sets[0].len(), 2 * sets[0][0].before.len()];
    let mut values = Vec::with_capacity(shape.iter().product());
    for MoveVectors { before, after } in sets.iter().copied().flatten() {
        values.extend_from_slice(before);
        values.extend(after.iter().zip(&**before).map(|(after, before)| after - before));
    }
    floats(values, shape, device)
}
