//! The prototype-matching network (Maia4All, section 3.3): which prototype made these moves?
//! Shapes: B histories, H moves, F features of a move, I prototypes.

use burn::module::Module;
use burn::nn::{LayerNorm, Linear};
use burn::tensor::{Device, Tensor};

use crate::layers::Initialiser;
use crate::network::transformer::Transformer;
use crate::{ForwardContext, MatcherArchitecture, MoveVectors, inputs, ops};

const SETS_PER_PASS: usize = 16;

#[derive(Module, Debug)]
pub struct Matcher {
    project: Linear,
    norm: LayerNorm,
    transformer: Transformer,
    classes: Linear,
    #[module(skip)]
    architecture: MatcherArchitecture,
}

impl Matcher {
    pub fn new(
        architecture: &MatcherArchitecture,
        feature_width: usize,
        prototypes: usize,
        seed: u64,
        device: &Device,
    ) -> Self {
        let init = &mut Initialiser::new(seed, device);
        let width = architecture.transformer.width.get();
        Self {
            project: init.linear(2 * feature_width, width),
            norm: init.layer_norm(width),
            transformer: Transformer::new(&architecture.transformer, None, init),
            classes: init.linear(width, prototypes),
            architecture: architecture.clone(),
        }
    }

    pub fn architecture(&self) -> &MatcherArchitecture {
        &self.architecture
    }

    fn device(&self) -> Device {
        self.classes.weight.val().device()
    }

    /// From `[B, H, 2F]`, the `[B, I]` logits. Order within a set does not matter.
    pub fn forward(&self, moves: Tensor<3>, ctx: &ForwardContext) -> Tensor<2> {
        let tokens = ops::layer_norm(ops::linear(moves, &self.project, ctx), &self.norm);
        let tokens = self.transformer.forward(ctx.drop(tokens), None, None, ctx);
        ops::linear(tokens.mean_dim(1).squeeze_dim(1), &self.classes, ctx)
    }

    /// `[I]` logits for a history of any length. The classifier is linear, so the mean of the
    /// sets' logits is that of mean pooling over the whole history.
    pub fn logits(&self, history: &[MoveVectors]) -> Vec<f32> {
        // Dealt like cards, so that each set spans many games, as the sets of training do.
        let count = history.len().div_ceil(self.architecture.moves.get());
        let deal = |first| history.iter().skip(first).step_by(count).cloned().collect();
        let sets: Vec<Vec<MoveVectors>> = (0..count).map(deal).collect();
        let sets: Vec<&[MoveVectors]> = sets.iter().map(Vec::as_slice).collect();

        let weighted = |sets: &[&[MoveVectors]]| {
            let moves = inputs::move_sets(&inputs::padded(sets, &self.device()), &self.device());
            let logits = self.forward(moves, &ForwardContext::inference());
            logits.narrow(0, 0, sets.len()).sum_dim(0) * (sets[0].len() as f64 / history.len() as f64)
        };
        let passes = sets.chunk_by(|a, b| a.len() == b.len()).flat_map(|equal| equal.chunks(SETS_PER_PASS));
        passes.map(weighted).reduce(|sum, more| sum + more).map(inputs::to_host).unwrap_or_default()
    }
}
