//! The residual tower as an ONNX graph.

use playlike_chess::Situation;

use super::ResNetSettings;
use crate::onnx::backbone::{BackboneGraph, OnnxBackbone};
use crate::onnx::feed::spelt_out;
use crate::onnx::graph::Value;

fn conv_norm<'g>(x: Value<'g>, layer: &str) -> Value<'g> {
    x.conv3x3(layer).batch_norm(layer)
}

impl OnnxBackbone for ResNetSettings {
    fn plane_count(&self) -> usize {
        ResNetSettings::plane_count(*self)
    }

    fn planes(&self, situation: &Situation) -> Vec<f32> {
        spelt_out(&ResNetSettings::planes(*self, situation))
    }

    fn graph<'g>(&self, planes: Value<'g>, _: Option<Value<'g>>) -> BackboneGraph<'g> {
        let mut x = conv_norm(planes, "tower.stem").apply("Relu");
        for block in x.graph.blocks("tower.blocks", "first.weight") {
            let y = conv_norm(x, &format!("{block}.first")).apply("Relu");
            x = (x + conv_norm(y, &format!("{block}.second"))).apply("Relu");
        }
        BackboneGraph { squares: conv_norm(x, "tower.output"), prediction: None }
    }
}
