//! Games on the device as Maia-1 reads them, and its outputs back on the host.

use burn::tensor::activation::log_softmax;
use burn::tensor::{Device, Int, Tensor, TensorData};
use playlike_chess::shakmaty::Position;
use playlike_chess::{LeelaGame, LeelaPlanes, leela_policy_cell};
use playlike_nn::tensors;
use playlike_nn::tensors::{floats, to_host};
use rayon::prelude::*;

use super::network::POLICY_PLANES;
use crate::inputs;

/// So many boards' activations stay in a core's cache through a whole network.
const BOARDS_PER_CORE: usize = 32;
const BOARDS_PER_GPU_PASS: usize = 256;

/// `work` on parts of `items`, of the size that suits the device. A GPU's parts are padded, and what
/// `work` gives for the padding is dropped.
pub fn in_passes<T: Clone + Sync, R: Send>(
    items: &[T],
    device: &Device,
    work: impl Fn(&[T]) -> Vec<R> + Sync,
) -> Vec<R> {
    if *device == Device::flex() {
        return items.par_chunks(BOARDS_PER_CORE).flat_map_iter(&work).collect();
    }
    let pass = |part: &[T]| work(&tensors::padded(part, device)).into_iter().take(part.len());
    items.chunks(BOARDS_PER_GPU_PASS).flat_map(pass).collect()
}

/// `[B, 64, 112]`.
pub fn planes(games: &[LeelaGame], device: &Device) -> Tensor<3> {
    let planes: Vec<LeelaPlanes> = games.iter().map(LeelaGame::planes).collect();
    let clocks = planes.iter().flat_map(|each| [each.halfmoves as f32; 64]).collect();
    let clock_plane = [0..games.len(), 0..64, LeelaPlanes::HALFMOVE_PLANE..LeelaPlanes::HALFMOVE_PLANE + 1];
    inputs::bitboards(planes.iter().map(|each| &each.bits[..]), device)
        .slice_assign(clock_plane, floats(clocks, [games.len(), 64, 1], device))
}

/// Where each game's legal moves lie among a policy's outputs.
pub struct LegalCells {
    /// `[B, L]`, padded with cell 0.
    cells: Tensor<2, Int>,
    counts: Vec<usize>,
}

impl LegalCells {
    pub fn of(games: &[LeelaGame], device: &Device) -> Self {
        let cells_of = |game: &LeelaGame| {
            let cell = |legal| leela_policy_cell(legal, game.position().turn());
            let cells = game.position().legal_moves().into_iter().map(cell);
            Vec::from_iter(cells.map(|(plane, origin)| (origin * POLICY_PLANES + plane) as i32))
        };
        let rows: Vec<Vec<i32>> = games.iter().map(cells_of).collect();
        let counts: Vec<usize> = rows.iter().map(Vec::len).collect();
        let width = inputs::move_slots(counts.iter().copied(), device);
        let cells = TensorData::new(tensors::rectangular(&rows, width), [games.len(), width]);
        Self { cells: Tensor::from_data(cells, device), counts }
    }

    /// Each game's logits, in the order of its legal moves.
    pub fn read(&self, policy: Tensor<2>) -> Vec<Vec<f32>> {
        let logits = to_host(policy.gather(1, self.cells.clone()));
        logits.chunks(self.cells.dims()[1]).zip(&self.counts).map(|(row, &count)| row[..count].to_vec()).collect()
    }
}

/// How a network expects a game to end, for the side to move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ValueEstimate {
    /// The chance of a win minus that of a loss.
    pub lead: f32,
    /// The log of the odds of a win to a loss, which still tells moves apart when a game is all but over.
    pub log_odds: f32,
    pub draw: f32,
}

impl ValueEstimate {
    pub const MATED: Self = Self { lead: -1.0, log_odds: -5.0, draw: 0.0 };
    pub const DRAWN: Self = Self { lead: 0.0, log_odds: 0.0, draw: 1.0 };

    /// From a value head's `[B, 3]` logits.
    pub fn read(value: Tensor<2>) -> Vec<Self> {
        let of = |&[win, draw, loss]: &[f32; 3]| Self {
            lead: win.exp() - loss.exp(),
            log_odds: win - loss,
            draw: draw.exp(),
        };
        to_host(log_softmax(value, 1)).as_chunks().0.iter().map(of).collect()
    }

    pub fn for_opponent(self) -> Self {
        Self { lead: -self.lead, log_odds: -self.log_odds, ..self }
    }
}
