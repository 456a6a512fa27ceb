//! What every backbone is asked. Shapes: L legal moves, in the order of `Position::legal_moves`.

use std::fmt::Debug;
use std::io;
use std::path::Path;

use burn::tensor::Tensor;
use playlike_chess::{Planes, Situation};
use playlike_nn::ForwardContext;

use crate::ModelError;
use crate::onnx::backbone::OnnxBackbone;

/// What is known of a backbone from its settings alone.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BackboneSpec {
    /// C: how many features it gives each square.
    pub channels: usize,
    /// How many numbers it adds to each legal move's features, and to the position's.
    pub move_features: usize,
    pub context_features: usize,
    /// Whether it predicts moves and results itself. The network above it then learns a correction.
    pub predicts: bool,
    /// Whether it reads Maia-2's planes and nothing else, through [`Backbone::encode_planes`].
    pub reads_only_the_board: bool,
    /// For one position, and of the part that learns: a forward pass's multiplications, and the numbers that it
    /// keeps for the backward pass.
    pub multiplications: u128,
    pub activations: u128,
}

pub struct BackboneOutput {
    /// `[B, 64, C]`, as the side to move sees the board.
    pub squares: Tensor<3>,
    /// One for each situation. Empty if the backbone gives nothing but `squares`.
    pub predictions: Vec<BasePrediction>,
}

/// What a backbone makes of one situation, besides the features of its squares.
#[derive(Clone, Debug, Default)]
pub struct BasePrediction {
    /// `[L]`, or empty for zeros.
    pub logits: Vec<f32>,
    /// The mover's chance of a win minus that of a loss.
    pub value: f32,
    pub draw: Option<f32>,
    /// `[L, move_features]`.
    pub move_features: Vec<f32>,
    /// `[context_features]`.
    pub context_features: Vec<f32>,
}

/// As much of a situation as a network reads.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum CacheKey {
    Board(Planes),
    Situation(Situation),
}

pub trait Backbone: Debug + Send + Sync {
    fn spec(&self) -> BackboneSpec;

    fn encode(&self, situations: &[&Situation], ctx: &ForwardContext) -> BackboneOutput;

    /// `[B, 64, 18]` to `[B, 64, C]`. `None` unless it reads only the board.
    fn encode_planes(&self, _planes: Tensor<3>, _ctx: &ForwardContext) -> Option<Tensor<3>> {
        None
    }

    /// Of weights that a model does not hold. The model stores this, and opens with those weights only.
    fn checksum(&self) -> Option<String> {
        None
    }

    /// [`Self::checksum`], and any settings that change what it gives. An embedding depends on both.
    fn fingerprint(&self) -> Option<String> {
        self.checksum()
    }

    /// Situations with one key must give one output. One that reads the clock has to keep it in the key.
    fn cache_key(&self, situation: &Situation) -> CacheKey {
        CacheKey::Situation(situation.without_conditions())
    }

    /// Fails if `situation` lacks an input that this needs.
    fn check(&self, _situation: &Situation) -> Result<(), ModelError> {
        Ok(())
    }

    /// Lets a cache of its own grow to about this size in memory, and without a limit in `folder`.
    fn reserve_cache(&self, _bytes: usize, _folder: Option<&Path>) -> io::Result<()> {
        Ok(())
    }

    /// `None` if it cannot be exported.
    fn onnx(&self) -> Option<&dyn OnnxBackbone> {
        None
    }
}
