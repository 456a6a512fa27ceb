//! The labels of Maia-2's auxiliary head, which teach the rules of the game.

use shakmaty::{Bitboard, Chess, Move, Position, Role};

use crate::MoveIndex;
use crate::moves::{as_seen_by, endpoints};

// Where each group of labels starts.
const MOVING_PIECE: usize = 0;
const CAPTURED_PIECE: usize = 6;
const GIVES_CHECK: usize = 12;
const ORIGIN: usize = 13;
const TARGET: usize = 77;
const LEGAL_MOVE: usize = 141;

/// 2,021 bits about a move: its piece, capture, check and squares, and every legal alternative.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SideInfo([u64; SideInfo::COUNT.div_ceil(64)]);

impl SideInfo {
    pub const COUNT: usize = LEGAL_MOVE + MoveIndex::COUNT;

    pub fn new(position: &Chess, played: Move) -> Self {
        let mover = position.turn();
        let mut labels = Self::from_iter([]);
        let mut set = |label| labels.set(label);
        let mut set_journey = |role: Role, (from, to)| {
            set(MOVING_PIECE + role as usize - 1);
            set(ORIGIN + as_seen_by(mover, from) as usize);
            set(TARGET + as_seen_by(mover, to) as usize);
        };

        set_journey(played.role(), endpoints(played));
        if let Some(side) = played.castling_side() {
            // shakmaty's target of castling is the square that the rook leaves.
            set_journey(Role::Rook, (played.to(), side.rook_to(mover)));
        }
        if let Some(captured) = played.capture() {
            set(CAPTURED_PIECE + captured as usize - 1);
        }
        if crate::tactics::after(position, played).is_check() {
            set(GIVES_CHECK);
        }
        for legal in position.legal_moves() {
            set(LEGAL_MOVE + MoveIndex::encode(legal, mover).index());
        }
        labels
    }

    fn set(&mut self, label: usize) {
        self.0[label / 64] |= 1 << (label % 64);
    }

    /// The labels that are one, in ascending order.
    pub fn ones(&self) -> impl Iterator<Item = usize> + '_ {
        self.0
            .iter()
            .enumerate()
            .flat_map(|(word, &bits)| Bitboard(bits).into_iter().map(move |bit| 64 * word + bit as usize))
    }

    /// The policy indices of the legal moves, in ascending order.
    pub fn legal_moves(&self) -> impl Iterator<Item = usize> + '_ {
        self.ones().filter_map(|label| label.checked_sub(LEGAL_MOVE))
    }
}

impl FromIterator<usize> for SideInfo {
    fn from_iter<I: IntoIterator<Item = usize>>(ones: I) -> Self {
        let mut labels = Self([0; Self::COUNT.div_ceil(64)]);
        ones.into_iter().for_each(|label| labels.set(label));
        labels
    }
}
