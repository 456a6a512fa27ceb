//! A model as an ONNX file. `docs/exports.md` describes its inputs and outputs.

pub(crate) mod backbone;
pub(crate) mod feed;
pub(crate) mod graph;
mod inputs;
mod network;
pub(crate) mod proto;

use playlike_chess::MoveIndex;
use playlike_chess::shakmaty::Color;
use playlike_nn::Weights;
use prost::Message;
use serde_json::{Map, Value, json};

use self::backbone::OnnxBackbone;
use self::graph::Graph;
use crate::{ChessModel, ModelError};

/// The first operator set with layer norm, and the file version that goes with it.
const OPERATOR_SET: i64 = 17;
const IR_VERSION: i64 = 8;
/// Protobuf's limit.
const MOST_BYTES: usize = i32::MAX as usize;

impl ChessModel {
    fn onnx_backbone(&self) -> Result<&dyn OnnxBackbone, ModelError> {
        let reason = "playlike has no graph for its backbone";
        self.network.backbone().onnx().ok_or(ModelError::Unfit { format: "onnx", reason, instead: "`safetensors`" })
    }

    /// `about` joins the metadata. A third output is there only on request, since programs unpack exactly two.
    pub fn to_onnx(&self, about: &Map<String, Value>, with_wdl: bool) -> Result<Vec<u8>, ModelError> {
        let (backbone, mut weights) = (self.onnx_backbone()?, Weights::of(&self.network));
        weights.0.extend(backbone.weights().0);
        let graph = Graph::new(weights);
        network::build(&graph, self.architecture(), backbone, with_wdl);

        let own = [
            ("moves", json!(Vec::from_iter(MoveIndex::all().map(|index| index.uci(Color::White).to_string())))),
            ("rating_embeddings", json!(Vec::from_iter(self.rating_embeddings().into_iter().map(|row| row.0)))),
            ("rating_bins", json!(self.architecture().rating_bins)),
            ("architecture", json!(self.architecture())),
            ("model_license", json!(self.license())),
        ];
        let entry = |(key, value): (&str, Value)| proto::Entry {
            key: key.into(),
            value: value.as_str().map_or_else(|| value.to_string(), String::from),
        };
        let about = about.iter().map(|(key, value)| (key.as_str(), value.clone()));
        let file = proto::ModelProto {
            ir_version: IR_VERSION,
            producer_name: "playlike".into(),
            graph: graph.finish(),
            opset_import: proto::OperatorSet { version: OPERATOR_SET },
            metadata_props: own.into_iter().chain(about).map(entry).collect(),
        };
        match file.encoded_len() <= MOST_BYTES {
            true => Ok(file.encode_to_vec()),
            false => Err(ModelError::Unfit { format: "onnx", reason: "it takes over 2 GiB", instead: "`safetensors`" }),
        }
    }
}
