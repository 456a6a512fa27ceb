//! Between host values and tensors.

use burn::tensor::{Device, Int, Tensor, TensorData};
use playlike_encoding::Planes;

use crate::{Features, MoveFeatures};

pub fn floats<const D: usize>(values: Vec<f32>, shape: [usize; D], device: &Device) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values, shape), device)
}

/// `[rows, N]`.
pub fn indices<const N: usize>(rows: impl Iterator<Item = [usize; N]>, device: &Device) -> Tensor<2, Int> {
    let values: Vec<i32> = rows.flatten().map(|index| index as i32).collect();
    let shape = [values.len() / N, N];
    Tensor::from_data(TensorData::new(values, shape), device)
}

/// `[rows, width]`, with `marked` at each row's listed columns and `unmarked` elsewhere.
pub fn marks(
    rows: impl ExactSizeIterator<Item = impl IntoIterator<Item = usize>>,
    width: usize,
    [unmarked, marked]: [f32; 2],
    device: &Device,
) -> Tensor<2> {
    let shape = [rows.len(), width];
    let mut values = vec![unmarked; rows.len() * width];
    for (row, columns) in values.chunks_mut(width).zip(rows) {
        columns.into_iter().for_each(|column| row[column] = marked);
    }
    floats(values, shape, device)
}

/// `[B, 64, 18]`.
pub fn planes<'a>(boards: impl ExactSizeIterator<Item = &'a Planes>, device: &Device) -> Tensor<3> {
    let shape = [boards.len(), 64, Planes::COUNT];
    let cells = boards.map(|board| board.ones().map(|(plane, square)| square * Planes::COUNT + plane));
    marks(cells, 64 * Planes::COUNT, [0.0, 1.0], device).reshape(shape)
}

/// `[B, 64, C]`.
pub fn features<'a>(boards: impl Iterator<Item = &'a Features>, device: &Device) -> Tensor<3> {
    let boards: Vec<&[f32]> = boards.map(|board| &**board).collect();
    floats(boards.concat(), [boards.len(), 64, boards[0].len() / 64], device)
}

/// `[B, H, 2F]`: the features before each move, and how the move changed them.
pub(crate) fn move_sets(sets: &[&[MoveFeatures]], device: &Device) -> Tensor<3> {
    let shape = [sets.len(), sets[0].len(), 2 * sets[0][0].before.len()];
    let mut values = Vec::with_capacity(shape.iter().product());
    for MoveFeatures { before, after } in sets.iter().copied().flatten() {
        values.extend_from_slice(before);
        values.extend(after.iter().zip(&**before).map(|(after, before)| after - before));
    }
    floats(values, shape, device)
}

/// Row-major.
pub fn to_host<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().try_into_vec().expect("playlike's float tensors are f32")
}
