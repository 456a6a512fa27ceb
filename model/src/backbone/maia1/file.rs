//! A Leela Chess Zero weights file: one gzip stream around one protobuf message. Only the fields that
//! Maia-1 has are named.

use std::io::Read;
use std::path::Path;

use playlike_core::stored::{Checksum, Format, StoredError};
use prost::Message;

pub const FORMAT: Format = Format { name: "Maia-1 .pb.gz", version: 1 };
/// Maia-1's unpack to under 2 MB, and the largest Leela networks of their kind to about 400.
const MAX_BYTES: u64 = 512 << 20;
const MAGIC: u32 = 0x1c0;
const LINEAR16: u32 = 1;
/// 112 planes in; a tower with squeeze-excitation; a convolutional policy; win, draw and loss out.
const SUPPORTED: Layout = Layout { input: 1, output: 2, network: 4, policy: 2, value: 2 };

#[derive(Message)]
struct Net {
    #[prost(fixed32, tag = 1)]
    magic: u32,
    #[prost(message, required, tag = 4)]
    format: Encoding,
    #[prost(message, required, tag = 10)]
    weights: Layers,
}

#[derive(Message)]
struct Encoding {
    #[prost(uint32, tag = 1)]
    numbers: u32,
    #[prost(message, required, tag = 2)]
    layout: Layout,
}

#[derive(Message, PartialEq)]
struct Layout {
    #[prost(uint32, tag = 1)]
    input: u32,
    #[prost(uint32, tag = 2)]
    output: u32,
    #[prost(uint32, tag = 3)]
    network: u32,
    #[prost(uint32, tag = 4)]
    policy: u32,
    #[prost(uint32, tag = 5)]
    value: u32,
}

#[derive(Message)]
pub struct Layers {
    #[prost(message, required, tag = 1)]
    pub stem: Convolution,
    /// Each still encoded, so that millions of empty ones take little memory.
    #[prost(bytes = "vec", repeated, tag = 2)]
    pub blocks: Vec<Vec<u8>>,
    #[prost(message, required, tag = 11)]
    pub policy_hidden: Convolution,
    #[prost(message, required, tag = 3)]
    pub policy: Convolution,
    #[prost(message, required, tag = 6)]
    pub value_squares: Convolution,
    #[prost(message, required, tag = 7)]
    pub value_hidden_weight: Numbers,
    #[prost(message, required, tag = 8)]
    pub value_hidden_bias: Numbers,
    #[prost(message, required, tag = 9)]
    pub value_weight: Numbers,
    #[prost(message, required, tag = 10)]
    pub value_bias: Numbers,
}

#[derive(Message)]
pub struct Block {
    #[prost(message, required, tag = 1)]
    pub first: Convolution,
    #[prost(message, required, tag = 2)]
    pub second: Convolution,
    #[prost(message, required, tag = 3)]
    pub gate: Gate,
}

#[derive(Message)]
pub struct Gate {
    #[prost(message, required, tag = 1)]
    pub squeeze_weight: Numbers,
    #[prost(message, required, tag = 2)]
    pub squeeze_bias: Numbers,
    #[prost(message, required, tag = 3)]
    pub excite_weight: Numbers,
    #[prost(message, required, tag = 4)]
    pub excite_bias: Numbers,
}

#[derive(Message)]
pub struct Convolution {
    #[prost(message, required, tag = 1)]
    weight: Numbers,
    #[prost(message, required, tag = 2)]
    bias: Numbers,
    #[prost(message, required, tag = 3)]
    mean: Numbers,
    /// Leela's name for this field says standard deviation.
    #[prost(message, required, tag = 4)]
    variance: Numbers,
    #[prost(message, required, tag = 5)]
    gamma: Numbers,
    #[prost(message, required, tag = 6)]
    beta: Numbers,
}

/// Steps of a 65535th from `min` to `max`.
#[derive(Message)]
pub struct Numbers {
    #[prost(float, tag = 1)]
    min: f32,
    #[prost(float, tag = 2)]
    max: f32,
    #[prost(bytes = "vec", tag = 3)]
    steps: Vec<u8>,
}

impl Numbers {
    pub fn values(&self) -> Vec<f32> {
        let value = |&step| self.min + (self.max - self.min) * (f32::from(u16::from_le_bytes(step)) / 65535.0);
        self.steps.as_chunks().0.iter().map(value).collect()
    }
}

impl Convolution {
    /// The weight, with a row for each output, and the bias. A batch norm is folded into both.
    pub fn folded(&self) -> Result<(Vec<f32>, Vec<f32>), String> {
        let [mut weight, mut bias, mean, variance, gamma, beta] =
            [&self.weight, &self.bias, &self.mean, &self.variance, &self.gamma, &self.beta].map(Numbers::values);
        if mean.is_empty() {
            return Ok((weight, bias));
        }
        let outputs = mean.len();
        if bias.is_empty() {
            bias.resize(outputs, 0.0);
        }
        if [&bias, &variance, &gamma, &beta].iter().any(|each| each.len() != outputs) || weight.len() < outputs {
            return Err("the parts of a batch norm differ in length".into());
        }
        let width = weight.len() / outputs;
        for (output, row) in weight.chunks_exact_mut(width).take(outputs).enumerate() {
            let scale = gamma[output] / (variance[output] + 1e-5).sqrt();
            row.iter_mut().for_each(|tap| *tap *= scale);
            bias[output] = beta[output] + scale * (bias[output] - mean[output]);
        }
        Ok((weight, bias))
    }
}

/// The layers, and the checksum of the unpacked message.
pub fn read(path: &Path) -> Result<(Layers, String), StoredError> {
    let mut bytes = Vec::new();
    let unpacked = flate2::read::GzDecoder::new(fs_err::File::open(path)?).take(MAX_BYTES).read_to_end(&mut bytes);
    if unpacked.map_err(|error| FORMAT.unreadable(path, error))? as u64 == MAX_BYTES {
        return Err(FORMAT.unreadable(path, format!("it unpacks to over {} MiB", MAX_BYTES >> 20)));
    }
    let net = Net::decode(&*bytes).ok().filter(|net| net.magic == MAGIC);
    let net = net.ok_or_else(|| FORMAT.unreadable(path, "it holds no Leela Chess Zero network"))?;
    if net.format.numbers != LINEAR16 || net.format.layout != SUPPORTED {
        return Err(FORMAT.unreadable(path, format!("this Leela network is of another kind, {:?}", net.format.layout)));
    }
    let mut checksum = Checksum::default();
    checksum.update(&bytes);
    Ok((net.weights, checksum.hex()))
}
