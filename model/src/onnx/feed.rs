//! Tensors for the inputs of an ONNX export, for some situations.

use std::io;

use bytemuck::Pod;
use playlike_chess::Situation;
use playlike_chess::shakmaty::{Move, Position};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

pub fn spelt_out(bitboards: &[u64]) -> Vec<f32> {
    bitboards.iter().flat_map(|bits| (0..64).map(move |square| (bits >> square & 1) as f32)).collect()
}

pub struct Feed<'a> {
    situations: &'a [Situation],
    tensors: Vec<(&'static str, Dtype, Vec<usize>, Vec<u8>)>,
}

impl<'a> Feed<'a> {
    pub fn new(situations: &'a [Situation]) -> Self {
        Self { situations, tensors: Vec::new() }
    }

    /// L: the most legal moves that any situation has.
    pub fn slots(&self) -> usize {
        self.situations.iter().map(|each| each.position.legal_moves().len()).max().unwrap_or(0)
    }

    pub fn to_safetensors(&self) -> io::Result<Vec<u8>> {
        let views = self.tensors.iter().map(|(name, kind, shape, bytes)| {
            (*name, TensorView::new(*kind, shape.clone(), bytes).expect("each part was filled up to its shape"))
        });
        safetensors::serialize(views, None).map_err(io::Error::other)
    }

    /// `shape` is that of one situation's part, which `filler` fills up.
    pub fn add<T: Pod>(&mut self, name: &'static str, shape: &[usize], filler: T, part: impl Fn(&Situation) -> Vec<T>) {
        let mut bytes = Vec::new();
        for mut values in self.situations.iter().map(part) {
            values.resize(shape.iter().product(), filler);
            bytes.extend_from_slice(bytemuck::cast_slice(&values));
        }
        let kind = if size_of::<T>() == size_of::<i64>() { Dtype::I64 } else { Dtype::F32 };
        self.tensors.push((name, kind, [&[self.situations.len()], shape].concat(), bytes));
    }
}

pub fn each_move<T>(situation: &Situation, value: impl Fn(Move) -> T) -> Vec<T> {
    situation.position.legal_moves().into_iter().map(value).collect()
}
