//! The prototype-matching network (Maia4All, section 3.3): whose observations are these?
//! Shapes: B sets, H observations, F features of an observation, I prototypes.

use burn::module::Module;
use burn::nn::{LayerNorm, Linear};
use burn::tensor::{Device, Tensor};

use crate::layers::Initialiser;
use crate::transformer::Transformer;
use crate::{ForwardContext, MatcherArchitecture, ops, tensors};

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
            project: init.linear(feature_width, width),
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

    /// From `[B, H, F]`, the `[B, I]` logits. Order within a set does not matter.
    pub fn forward(&self, moves: Tensor<3>, ctx: &ForwardContext) -> Tensor<2> {
        let tokens = ops::layer_norm(ops::linear(moves, &self.project, ctx), &self.norm);
        let tokens = self.transformer.forward(ops::dropout(tokens, ctx.transformer_mask()), None, None, ctx);
        ops::linear(tokens.mean_dim(1).squeeze_dim(1), &self.classes, ctx)
    }

    /// `[I]` logits for a history of `count` observations. `gather` gives the `[B, H, F]` features of sets of
    /// them, by their places. The classifier is linear, so the mean of the sets' logits is that of mean pooling
    /// over the whole history.
    pub fn logits(&self, count: usize, gather: impl Fn(&[&[usize]]) -> Tensor<3>) -> Vec<f32> {
        // Dealt like cards, so that each set spans the history, as the sets of training do.
        let hands = count.div_ceil(self.architecture.moves.get());
        let sets = Vec::from_iter((0..hands).map(|first| Vec::from_iter((first..count).step_by(hands))));
        let sets = Vec::from_iter(sets.iter().map(Vec::as_slice));

        let weighted = |sets: &[&[usize]]| {
            let logits = self.forward(gather(&tensors::padded(sets, &self.device())), &ForwardContext::inference());
            logits.narrow(0, 0, sets.len()).sum_dim(0) * (sets[0].len() as f64 / count as f64)
        };
        let passes = sets.chunk_by(|a, b| a.len() == b.len()).flat_map(|equal| equal.chunks(SETS_PER_PASS));
        passes.map(weighted).reduce(|sum, more| sum + more).map(tensors::to_host).unwrap_or_default()
    }
}
