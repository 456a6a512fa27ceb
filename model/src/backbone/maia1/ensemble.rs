//! The Maia-1 networks as a backbone: one tower's features, and all networks' predictions weighted by rating.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use burn::tensor::Device;
use playlike_chess::{Prediction, Predictor, Situation};
use playlike_nn::tensors::floats;
use playlike_nn::{Embedding, ForwardContext};
use rayon::prelude::*;

use super::members::Members;
use super::settings::{CHANNELS, Maia1Settings};
use crate::backbone::seam::{Backbone, BackboneOutput, BackboneSpec};
use crate::backbone::standalone::Standalone;
use crate::onnx::backbone::OnnxBackbone;
use crate::{Adaptable, ModelError, MoveModel};

pub struct Ensemble {
    pub(super) members: Arc<Members>,
    pub(super) settings: Maia1Settings,
}

impl Ensemble {
    pub fn installed(settings: &Maia1Settings, device: &Device) -> Result<Self, ModelError> {
        Ok(Self { members: Members::installed(settings, device)?, settings: settings.clone() })
    }
}

impl Backbone for Ensemble {
    fn spec(&self) -> BackboneSpec {
        self.settings.spec()
    }

    fn encode(&self, situations: &[&Situation], _: &ForwardContext) -> BackboneOutput {
        let read = self.members.read(&Vec::from_iter(situations.iter().map(|each| &each.past)));
        let (squares, outputs): (Vec<_>, Vec<_>) = read.into_iter().unzip();
        let predictions =
            outputs.par_iter().zip(situations).map(|(outputs, each)| outputs.at(each.rating, &self.settings));
        let squares = floats(squares.concat(), [situations.len(), 64, CHANNELS], self.members.device());
        BackboneOutput { squares, predictions: predictions.collect() }
    }

    fn checksum(&self) -> Option<String> {
        Some(self.members.checksum())
    }

    fn fingerprint(&self) -> Option<String> {
        let Maia1Settings { features, blend_width, look_ahead, .. } = self.settings;
        let floor = self.settings.look_ahead_floor.map(|floor| format!(" {floor}")).unwrap_or_default();
        Some(format!("{} {features} {blend_width} {look_ahead}{floor}", self.members.checksum()))
    }

    fn reserve_cache(&self, bytes: usize, folder: Option<&Path>) -> io::Result<()> {
        self.members.cache.reserve(bytes);
        folder.map_or(Ok(()), |folder| self.members.keep_in(folder))
    }

    fn onnx(&self) -> Option<&dyn OnnxBackbone> {
        Some(self)
    }
}

/// Untrained, with no network above it.
impl MoveModel for Ensemble {
    fn predict_as(&self, _: Option<&Embedding>, situations: &[&Situation]) -> Vec<Prediction> {
        Standalone(self).predict(situations)
    }

    fn adaptable(&self) -> Result<&dyn Adaptable, ModelError> {
        Err(ModelError::NoEmbeddings)
    }
}

impl fmt::Debug for Ensemble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.settings.fmt(f)
    }
}
