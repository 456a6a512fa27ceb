//! Between host values and tensors.

use burn::tensor::{Device, Int, Tensor, TensorData};
use playlike_chess::Planes;
use playlike_chess::shakmaty::Bitboard;

use crate::MoveVectors;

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

pub(crate) fn row_numbers(rows: &[usize], device: &Device) -> Tensor<1, Int> {
    indices(rows.iter().map(|&row| [row]), device).reshape([rows.len()])
}

/// Rows of bits as zeros and ones, `[rows, 64 words]`. A GPU is sent the bits, and spells them out.
fn unpack(words: &[u64], rows: usize, device: &Device) -> Tensor<2> {
    let halves: Vec<i32> = words.iter().flat_map(|&word| [word as i32, (word >> 32) as i32]).collect();
    let shape = [halves.len(), 32];
    let halves = Tensor::<2, Int>::from_data(TensorData::new(halves, [shape[0], 1]), device).expand(shape);
    let places = Tensor::<1, Int>::arange(0..32, device).unsqueeze::<2>().expand(shape);
    halves.bitwise_right_shift(places).bitwise_and_scalar(1).float().reshape([rows, 64 * words.len() / rows])
}

/// `[rows, width]`, with ones at each row's listed columns and zeros elsewhere.
pub(crate) fn marks<'a>(
    rows: impl ExactSizeIterator<Item = &'a Vec<usize>>,
    width: usize,
    device: &Device,
) -> Tensor<2> {
    let (count, words_per_row) = (rows.len(), width.div_ceil(64));
    let mut words = vec![0; count * words_per_row];
    for (words, columns) in words.chunks_mut(words_per_row).zip(rows) {
        columns.iter().for_each(|column| words[column / 64] |= 1 << (column % 64));
    }
    unpack(&words, count, device).narrow(1, 0, width)
}

/// `[B, 64, 18]`.
pub fn planes<'a>(boards: impl Iterator<Item = &'a Planes>, device: &Device) -> Tensor<3> {
    bitboards(boards.map(|board| &board.0[..]), device)
}

/// `[B, 64, P]`, from B boards of P planes each.
pub(crate) fn bitboards<'a>(boards: impl Iterator<Item = &'a [u64]>, device: &Device) -> Tensor<3> {
    let boards: Vec<&[u64]> = boards.collect();
    if *device != Device::flex() {
        return planes_from_bits(&boards, device);
    }
    let planes = boards[0].len();
    let mut values = vec![0.0; boards.len() * 64 * planes];
    for (values, board) in values.chunks_mut(64 * planes).zip(&boards) {
        for (plane, &bits) in board.iter().enumerate() {
            Bitboard(bits).for_each(|square| values[square as usize * planes + plane] = 1.0);
        }
    }
    floats(values, [boards.len(), 64, planes], device)
}

fn planes_from_bits(boards: &[&[u64]], device: &Device) -> Tensor<3> {
    unpack(&boards.concat(), boards.len(), device).reshape([boards.len(), boards[0].len(), 64]).swap_dims(1, 2)
}

/// How many moves a batch makes room for in each position. A GPU gets one of a few sizes.
pub(crate) fn move_slots(legal_moves: impl Iterator<Item = usize>, device: &Device) -> usize {
    let most = legal_moves.max().unwrap_or(0).max(1);
    if *device == Device::flex() { most } else { most.next_multiple_of(16).max(64) }
}

/// The rows one after another, each filled up with zeros to `width`.
pub(crate) fn rectangular<'a, T: Copy + Default + 'a>(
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

/// `[B, H, 2F]`: the features before each move, and how the move changed them.
pub(crate) fn move_sets(sets: &[&[MoveVectors]], device: &Device) -> Tensor<3> {
    let shape = [sets.len(), sets[0].len(), 2 * sets[0][0].before.len()];
    let mut values = Vec::with_capacity(shape.iter().product());
    for MoveVectors { before, after } in sets.iter().copied().flatten() {
        values.extend_from_slice(before);
        values.extend(after.iter().zip(&**before).map(|(after, before)| after - before));
    }
    floats(values, shape, device)
}

/// Row-major.
pub fn to_host<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().try_into_vec().expect("playlike's float tensors are f32")
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn planes_that_are_sent_as_bits_come_out_the_same() {
        let (mut rng, device) = (rand_chacha::ChaCha8Rng::seed_from_u64(0), Device::flex());
        let boards: Vec<Planes> = (0..5).map(|_| Planes(rng.random())).collect();
        let bits = Vec::from_iter(boards.iter().map(|board| &board.0[..]));
        assert_eq!(to_host(planes_from_bits(&bits, &device)), to_host(planes(boards.iter(), &device)));
    }
}
