//! What the matcher is shown of a player's move.

use std::sync::Arc;

use playlike_chess::shakmaty::Position;
use playlike_chess::{Decision, Planes, Prediction, Situation};

use crate::inputs::to_host;
use crate::{Frozen, Tokenisation};

/// The matcher reads the first, and how the second differs from it.
#[derive(Clone, Debug)]
pub struct MoveFeatures {
    pub before: Arc<[f32]>,
    pub after: Arc<[f32]>,
}

/// A move in little room, from which [`Frozen::move_features`] are quickly had.
#[derive(Clone, Debug)]
pub enum Sighting {
    /// The paper's: the tower's view of the boards before and after the move.
    Boards(Arc<[Planes; 2]>),
    /// The traits that the population's move is expected to have, and those of the move played. Their
    /// difference is the direction in which this move pulls an embedding.
    Features(MoveFeatures),
}

impl Frozen {
    pub fn sightings(&self, decisions: &[Decision]) -> Vec<Sighting> {
        match self.model().architecture() {
            paper if paper.reads_only_the_board() => {
                decisions.iter().map(|each| Sighting::Boards(Arc::new(Planes::around(each)))).collect()
            }
            other if other.tokens == Tokenisation::Squares => self.traits(decisions),
            _ => self.towers_of_maia1(decisions),
        }
    }

    pub fn move_features(&self, sightings: &[Sighting]) -> Vec<MoveFeatures> {
        let boards = sightings.iter().flat_map(|sighting| match sighting {
            Sighting::Boards(boards) => &boards[..],
            Sighting::Features(_) => &[],
        });
        let mut features = self.features_of_boards(&Vec::from_iter(boards.copied())).into_iter();
        let mut next = || features.next().expect("each board has features").squares;
        let resolve = |sighting: &Sighting| match sighting {
            Sighting::Boards(_) => MoveFeatures { before: next(), after: next() },
            Sighting::Features(features) => features.clone(),
        };
        sightings.iter().map(resolve).collect()
    }

    fn traits(&self, decisions: &[Decision]) -> Vec<Sighting> {
        let width = self.model().architecture().embedding.get();
        let sighting = |(decision, (logits, traits)): (&Decision, (Vec<f32>, Vec<f32>))| {
            let legal = decision.situation.position.legal_moves();
            let logits = legal.iter().copied().zip(logits.into_iter().map(f64::from));
            let (prediction, mut expected) = (Prediction::from_logits(logits.collect(), 0.0), vec![0.0; width]);
            for (&legal, traits) in legal.iter().zip(traits.chunks(width)) {
                let probability = prediction.probability_of(legal) as f32;
                expected.iter_mut().zip(traits).for_each(|(sum, value)| *sum += probability * value);
            }
            let played = self.model().architecture().choice(&decision.situation.position, decision.move_index()).chosen;
            Sighting::Features(MoveFeatures {
                before: expected.into(),
                after: traits[played * width..][..width].into(),
            })
        };
        // In parts, since all of the moves' traits take many times the room of the result.
        let of_part = |decisions: &[Decision]| {
            let outputs =
                self.decide(&Vec::from_iter(decisions.iter().map(|each| &each.situation)), None, |part, out| {
                    let [_, slots] = out.policy.dims();
                    let (logits, traits) = (to_host(out.policy), out.traits.map(to_host).unwrap_or_default());
                    let rows = logits.chunks(slots).zip(traits.chunks(slots * width)).take(part.len());
                    rows.map(|(logits, traits)| (logits.to_vec(), traits.to_vec())).collect()
                });
            Vec::from_iter(decisions.iter().zip(outputs).map(sighting))
        };
        decisions.chunks(1024).flat_map(of_part).collect()
    }

    /// Maia-1 sees a board only from the side to move, so its views before and after a move cannot be
    /// compared. The features of the move's origin and of its target stand in for them.
    fn towers_of_maia1(&self, decisions: &[Decision]) -> Vec<Sighting> {
        let channels = self.model().architecture().channels();
        let sighting = |decision: &Decision, squares: &[f32]| {
            let Situation { position, .. } = &decision.situation;
            let [before, after] = playlike_chess::mirrored_squares(decision.played, position.turn())
                .map(|square| squares[square as usize * channels..][..channels].into());
            Sighting::Features(MoveFeatures { before, after })
        };
        let of_part = |decisions: &[Decision]| {
            let features = self.features_of(decisions.iter().map(|each| &each.situation));
            Vec::from_iter(decisions.iter().zip(features).map(|(each, features)| sighting(each, &features.squares)))
        };
        decisions.chunks(1024).flat_map(of_part).collect()
    }
}
