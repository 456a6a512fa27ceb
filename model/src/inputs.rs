//! Boards and moves as tensors.

use burn::tensor::{Device, Tensor};
use playlike_chess::Planes;
use playlike_chess::shakmaty::Bitboard;
use playlike_nn::tensors::{floats, unpack};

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

#[cfg(test)]
mod tests {
    use playlike_nn::tensors::to_host;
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
