//! Between host values and tensors.

use burn::tensor::{Device, Int, Tensor, TensorData};

/// Sent as a flat list, since a GPU would pad each row, and its kernels would then need a copy without the gaps.
pub fn floats<const D: usize>(values: Vec<f32>, shape: [usize; D], device: &Device) -> Tensor<D> {
    let length = values.len();
    Tensor::<1>::from_data(TensorData::new(values, [length]), device).reshape(shape)
}

/// `[rows, N]`.
pub fn indices<const N: usize>(rows: impl Iterator<Item = [usize; N]>, device: &Device) -> Tensor<2, Int> {
    let values: Vec<i32> = rows.flatten().map(|index| index as i32).collect();
    let length = values.len();
    Tensor::<1, Int>::from_data(TensorData::new(values, [length]), device).reshape([length / N, N])
}

pub fn row_numbers(rows: &[usize], device: &Device) -> Tensor<1, Int> {
    indices(rows.iter().map(|&row| [row]), device).reshape([rows.len()])
}

/// Rows of bits as zeros and ones, `[rows, 64 words]`. A GPU is sent the bits, and spells them out.
pub fn unpack(words: &[u64], rows: usize, device: &Device) -> Tensor<2> {
    let halves: Vec<i32> = words.iter().flat_map(|&word| [word as i32, (word >> 32) as i32]).collect();
    let shape = [halves.len(), 32];
    let halves = Tensor::<2, Int>::from_data(TensorData::new(halves, [shape[0], 1]), device).expand(shape);
    let places = Tensor::<1, Int>::arange(0..32, device).unsqueeze::<2>().expand(shape);
    halves.bitwise_right_shift(places).bitwise_and_scalar(1).float().reshape([rows, 64 * words.len() / rows])
}

/// `[rows, width]`, with ones at each row's listed columns and zeros elsewhere.
pub fn marks<'a>(rows: impl ExactSizeIterator<Item = &'a Vec<usize>>, width: usize, device: &Device) -> Tensor<2> {
    let (count, words_per_row) = (rows.len(), width.div_ceil(64));
    let mut words = vec![0; count * words_per_row];
    for (words, columns) in words.chunks_mut(words_per_row).zip(rows) {
        columns.iter().for_each(|column| words[column / 64] |= 1 << (column % 64));
    }
    unpack(&words, count, device).narrow(1, 0, width)
}

/// The rows one after another, each filled up with zeros to `width`.
pub fn rectangular<'a, T: Copy + Default + 'a>(
    rows: impl IntoIterator<Item = &'a Vec<T>, IntoIter: ExactSizeIterator>,
    width: usize,
) -> Vec<T> {
    let rows = rows.into_iter();
    let mut values = vec![T::default(); rows.len() * width];
    values.chunks_mut(width).zip(rows).for_each(|(values, row)| values[..row.len()].copy_from_slice(row));
    values
}

/// `items`, and for a GPU its last one repeated up to a power of two. Each new shape has to be
/// planned, and under `autotune` timed, which takes longer than the rows that are wasted.
pub fn padded<T: Clone>(items: &[T], device: &Device) -> Vec<T> {
    let mut padded = items.to_vec();
    if let Some(last) = items.last().filter(|_| *device != Device::flex()) {
        padded.resize(items.len().next_power_of_two(), last.clone());
    }
    padded
}

/// Row-major.
pub fn to_host<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().try_into_vec().expect("playlike's float tensors are f32")
}
