//! What an ONNX export is to be given, for some situations.

use playlike_chess::shakmaty::Position;
use playlike_chess::{MoveIndex, PositionFeatures, Situation};
use playlike_core::arrays::NamedArray;

use super::feed::{Feed, each_move};
use crate::{ChessModel, ModelError, Tokenisation};

impl ChessModel {
    /// Each input of [`Self::to_onnx`], and `moves` even where that is no input.
    pub fn onnx_inputs(&self, situations: &[Situation]) -> Result<Vec<NamedArray>, ModelError> {
        let (architecture, by_rating, backbone) =
            (self.architecture(), self.rating_embeddings(), self.onnx_backbone()?);
        let mut feed = Feed::new(situations);
        let slots = feed.slots();
        feed.add("planes", &[backbone.plane_count(), 8, 8], 0.0, |each| backbone.planes(each));
        feed.add("embedding", &[2 * architecture.embedding.get()], 0.0, |each| {
            [each.rating, each.opponent_rating]
                .map(|rating| &by_rating[architecture.rating_bins.index_of(rating)].0[..])
                .concat()
        });
        feed.add("moves", &[slots], -1, |each| {
            each_move(each, |legal| MoveIndex::encode(legal, each.position.turn()).index() as i64)
        });
        let by_squares = architecture.tokens == Tokenisation::Squares;
        if by_squares {
            let of_moves =
                |each: &Situation| PositionFeatures::of(each).moves.iter().flat_map(|legal| legal.values).collect();
            feed.add("facts", &[slots, PositionFeatures::OF_MOVE], 0.0, of_moves);
            feed.add("context", &[architecture.own_context_features()], 0.0, |each| {
                architecture.context(&each.completed(self.usual_conditions(), None), &PositionFeatures::of(each))
            });
        }
        backbone.feed(&mut feed, by_squares);
        Ok(feed.tensors)
    }
}
