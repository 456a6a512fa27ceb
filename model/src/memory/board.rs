//! A board in 256 bits, as both memories compare and store it.

use playlike_chess::shakmaty::{self, Color};

/// One side's pieces, and then three bits of each square's kind of piece, as a plane for each bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Board(pub [u64; 4]);

impl Board {
    /// A stored board is so many numbers of 16 bits, which an f32 holds exactly.
    pub const PARTS: usize = 16;

    /// Turned so that `side`, whose pieces are the "own" ones, plays up it.
    pub fn seen_by(side: Color, board: &shakmaty::Board) -> Self {
        let planes = [
            board.by_color(side),
            board.pawns() | board.bishops() | board.queens(),
            board.knights() | board.bishops() | board.kings(),
            board.rooks() | board.queens() | board.kings(),
        ];
        Self(planes.map(|plane| side.fold_wb(plane, plane.flip_vertical()).0))
    }

    pub fn to_parts(self) -> impl Iterator<Item = f32> {
        self.0.into_iter().flat_map(|plane| [0, 16, 32, 48].map(|shift| f32::from((plane >> shift) as u16)))
    }

    /// From the start of a stored row.
    pub fn from_parts(row: &[f32]) -> Self {
        Self(std::array::from_fn(|plane| row[4 * plane..][..4].iter().rfold(0, |bits, &part| bits << 16 | part as u64)))
    }

    pub fn own(self) -> u64 {
        self.0[0]
    }

    pub fn others(self) -> u64 {
        (self.0[1] | self.0[2] | self.0[3]) & !self.0[0]
    }

    pub fn pawns(self) -> u64 {
        self.0[1] & !self.0[2] & !self.0[3]
    }

    pub fn own_king(self) -> u64 {
        self.0[0] & self.0[2] & self.0[3]
    }

    /// The squares that differ.
    pub fn changes(self, other: Self) -> u64 {
        self.0.iter().zip(other.0).fold(0, |differing, (own, other)| differing | (own ^ other))
    }
}
