//! A trained matcher, on the host.

use playlike_nn::{Array, Weights};

use super::features::{Encoder, MatcherSpec};
use super::standardiser::{Standardiser, mean};
use crate::TextError;
use crate::corpus::even_parts;

#[derive(Clone, Debug)]
pub struct TextMatcher {
    pub spec: MatcherSpec,
    pub(super) standardiser: Standardiser,
    /// `[F, I]`.
    pub(super) weight: Vec<f32>,
    pub(super) bias: Vec<f32>,
}

impl TextMatcher {
    /// `[I]`, for a text that is not empty.
    pub fn logits(&self, encoder: &Encoder, text: &[u32]) -> Result<Vec<f32>, TextError> {
        let passages = even_parts(text, self.spec.features.passage.get());
        let features = encoder.features(&self.spec, &passages, |_| ())?;
        Ok(self.logits_of(&self.standardiser.applied(mean(features.iter()))))
    }

    /// From standardised features.
    pub(super) fn logits_of(&self, features: &[f32]) -> Vec<f32> {
        let mut logits = self.bias.clone();
        for (feature, weights) in features.iter().zip(self.weight.chunks_exact(self.bias.len())) {
            logits.iter_mut().zip(weights).for_each(|(logit, weight)| *logit += feature * weight);
        }
        logits
    }

    pub fn weights(&self) -> Weights {
        let Self { standardiser: Standardiser { means, scales }, weight, bias, .. } = self;
        let vectors = [("means", means), ("scales", scales), ("bias", bias)]
            .map(|(name, values)| (name, Array::vector(values.clone())));
        let weight = ("weight", Array { shape: vec![means.len(), bias.len()], values: weight.clone() });
        Weights(vectors.into_iter().chain([weight]).map(|(name, array)| (name.into(), array)).collect())
    }

    /// The inverse of [`Self::weights`]. `None` unless they are for so many `prototypes`.
    pub fn from_weights(spec: MatcherSpec, mut weights: Weights, prototypes: usize) -> Option<Self> {
        let [means, scales, weight, bias] =
            ["means", "scales", "weight", "bias"].map(|name| Some(weights.0.remove(name)?.values));
        let (standardiser, weight, bias) = (Standardiser { means: means?, scales: scales? }, weight?, bias?);
        let fits = bias.len() == prototypes && weight.len() == standardiser.means.len() * prototypes;
        fits.then_some(Self { spec, standardiser, weight, bias })
    }
}
