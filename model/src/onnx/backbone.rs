//! A backbone's part in an ONNX export. Shapes: L legal moves, padded.

use playlike_chess::Situation;
use playlike_nn::Weights;

use super::feed::Feed;
use super::graph::Value;

pub trait OnnxBackbone {
    /// Of the input `planes`.
    fn plane_count(&self) -> usize;

    /// `[planes, 8, 8]`.
    fn planes(&self, situation: &Situation) -> Vec<f32>;

    /// `moves` is there unless the backbone reads only the board.
    fn graph<'g>(&self, planes: Value<'g>, moves: Option<Value<'g>>) -> BackboneGraph<'g>;

    /// Those that the model does not hold.
    fn weights(&self) -> Weights {
        Weights::default()
    }

    /// Adds the other inputs that its graph takes. Its move features are asked for only `by_squares`.
    fn feed(&self, _feed: &mut Feed, _by_squares: bool) {}
}

pub struct BackboneGraph<'g> {
    /// `[B, C, 8, 8]`.
    pub squares: Value<'g>,
    pub prediction: Option<Box<dyn PredictionGraph<'g> + 'g>>,
}

/// A [`crate::backbone::BasePrediction`] as a graph.
pub trait PredictionGraph<'g> {
    /// `[B, L]`.
    fn logits(&self) -> Value<'g>;
    /// `[B, 1]`.
    fn value(&self) -> Value<'g>;
    /// `[B, 3]`: the chances of a win, a draw and a loss.
    fn wdl(&self) -> Value<'g>;
    /// `[B, L, move features]`. `plain` are the features that every network gives the moves.
    fn move_features(&self, plain: Value<'g>) -> Value<'g>;
    /// `[B, context features]`.
    fn context_features(&self) -> Value<'g>;
}
