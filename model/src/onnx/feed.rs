//! Tensors for the inputs of an ONNX export, for some situations.

use std::io;

use playlike_chess::Situation;
use playlike_chess::shakmaty::{Move, Position};
use playlike_core::arrays::{NamedArray, Values};
use playlike_core::interrupt;
use safetensors::Dtype;
use safetensors::tensor::TensorView;

pub fn spelt_out(bitboards: &[u64]) -> Vec<f32> {
    bitboards.iter().flat_map(|bits| (0..64).map(move |square| (bits >> square & 1) as f32)).collect()
}

pub struct Feed<'a> {
    situations: &'a [Situation],
    pub(super) tensors: Vec<NamedArray>,
}

impl<'a> Feed<'a> {
    pub fn new(situations: &'a [Situation]) -> Self {
        Self { situations, tensors: Vec::new() }
    }

    /// L: the most legal moves that any situation has.
    pub fn slots(&self) -> usize {
        self.situations.iter().map(|each| each.position.legal_moves().len()).max().unwrap_or(0)
    }

    /// `shape` is that of one situation's part, which `filler` fills up.
    pub fn add<T: Copy>(&mut self, name: &'static str, shape: &[usize], filler: T, part: impl Fn(&Situation) -> Vec<T>)
    where
        Values: From<Vec<T>>,
    {
        let each: usize = shape.iter().product();
        let mut values = Vec::with_capacity(self.situations.len() * each);
        for mut own in self.situations.iter().map(part) {
            interrupt::point();
            own.resize(each, filler);
            values.append(&mut own);
        }
        self.tensors.push(NamedArray {
            name,
            shape: [&[self.situations.len()], shape].concat(),
            values: values.into(),
        });
    }
}

pub fn as_safetensors(arrays: &[NamedArray]) -> io::Result<Vec<u8>> {
    let views = arrays.iter().map(|NamedArray { name, shape, values }| {
        let kind = match values {
            Values::F32(_) => Dtype::F32,
            Values::I64(_) => Dtype::I64,
            Values::U64(_) => Dtype::U64,
            Values::Bool(_) => Dtype::BOOL,
        };
        (*name, TensorView::new(kind, shape.clone(), values.bytes()).expect("an array has its shape"))
    });
    safetensors::serialize(views, None).map_err(io::Error::other)
}

pub fn each_move<T>(situation: &Situation, value: impl Fn(Move) -> T) -> Vec<T> {
    situation.position.legal_moves().into_iter().map(value).collect()
}
