//! A position as the network's input.

use shakmaty::{Bitboard, CastlingSide, Chess, Color, Position, Role};

use crate::Decision;

/// Maia-2's 18 planes of 64 bits, mirrored so that the mover plays up the board.
///
/// | plane | content |
/// |---|---|
/// | 0-5, 6-11 | the mover's, then the opponent's pawns, knights, bishops, rooks, queens, king |
/// | 12 | all ones: "White to move", which mirroring makes always true |
/// | 13-16 | castling rights: the mover's short and long, then the opponent's |
/// | 17 | the en-passant square, if the capture is legal |
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Planes(pub [u64; Planes::COUNT]);

impl Planes {
    pub const COUNT: usize = 18;

    pub fn new(position: &Chess) -> Self {
        Self::seen_by(position.turn(), position)
    }

    /// The board before and after a move. Both are seen from the mover's side, so that what
    /// differs between them is the move.
    pub fn around(decision: &Decision) -> [Self; 2] {
        let position = &decision.situation.position;
        [Self::new(position), Self::seen_by(position.turn(), &crate::tactics::after(position, decision.played))]
    }

    /// The planes as if `mover` were to move, whether or not they are.
    fn seen_by(mover: Color, position: &Chess) -> Self {
        let mut planes = [Bitboard::EMPTY; Self::COUNT];
        for (side, color) in [mover, !mover].into_iter().enumerate() {
            for (piece, role) in Role::ALL.into_iter().enumerate() {
                planes[6 * side + piece] = position.board().by_piece(role.of(color));
            }
            for (wing, castling) in CastlingSide::ALL.into_iter().enumerate() {
                if position.castles().has(color, castling) {
                    planes[13 + 2 * side + wing] = Bitboard::FULL;
                }
            }
        }
        planes[12] = Bitboard::FULL;
        planes[17] = position.legal_ep_square().filter(|_| mover == position.turn()).into_iter().collect();
        Self(planes.map(|plane| mover.fold_wb(plane, plane.flip_vertical()).0))
    }

    /// Every `(plane, square)` that holds a one, in ascending order.
    pub fn ones(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        self.0
            .iter()
            .enumerate()
            .flat_map(|(plane, &bits)| Bitboard(bits).into_iter().map(move |square| (plane, square as usize)))
    }
}
