//! What a quiet position is worth: its material, and enough beside it to make progress in a won game.

use playlike_chess::shakmaty::{Bitboard, Board, Chess, Color, Position, Rank, Role, Square};

/// From the four middle squares outwards. Each holds those before it, and the edge is in none.
const RINGS: [Bitboard; 3] =
    [Bitboard(0x0000_0018_1800_0000), Bitboard(0x0000_3c3c_3c3c_0000), Bitboard(0x007e_7e7e_7e7e_7e00)];
/// With no more than this in pieces, a side cannot trouble a king that comes out.
const ENDGAME_PIECES: i32 = 1300;
/// A pawn's bonus on its fifth, sixth and seventh rank. It doubles in an endgame.
const ADVANCES: [(Rank, i32); 3] = [(Rank::Fifth, 10), (Rank::Sixth, 30), (Rank::Seventh, 70)];

/// In centipawns.
pub fn worth(role: Role) -> i32 {
    [100, 310, 325, 500, 950, 0][role as usize - 1]
}

/// For the side to move, in centipawns.
pub fn evaluate(position: &Chess) -> i32 {
    let (board, mover) = (position.board(), position.turn());
    let [own, other] = [mover, !mover].map(|side| {
        let count = |role: Role| board.by_piece(role.of(side)).count() as i32;
        Role::ALL[1..5].iter().map(|&role| worth(role) * count(role)).sum()
    });
    of_side(board, mover, own, other) - of_side(board, !mover, other, own)
}

/// `pieces` and `theirs` are each side's material without pawns.
fn of_side(board: &Board, side: Color, pieces: i32, theirs: i32) -> i32 {
    let (own, is_endgame) = (board.by_color(side), theirs <= ENDGAME_PIECES);
    let (pawns, king) = (own & board.pawns(), own & board.kings());
    let advance = |&(rank, bonus): &(Rank, i32)| {
        bonus * (pawns & Bitboard::from_rank(side.relative_rank(rank))).count() as i32 * (1 + i32::from(is_endgame))
    };
    let placement = 12 * centrality(own & board.knights())
        + 6 * centrality(own & board.bishops())
        + if is_endgame { 12 } else { -15 } * centrality(king);
    // To mate, the king must come close while the other is driven to the edge.
    let hunt = match (king.first(), board.king_of(!side)) {
        (Some(hunter), Some(prey)) if theirs <= worth(Role::Bishop) && pieces >= theirs + worth(Role::Rook) => {
            15 * (14 - steps(hunter, prey)) + 30 * (3 - centrality(prey.into()))
        }
        _ => 0,
    };
    pieces + worth(Role::Pawn) * pawns.count() as i32 + ADVANCES.iter().map(advance).sum::<i32>() + placement + hunt
}

/// From 0 for a piece on the edge to 3 for one in the middle, summed.
fn centrality(pieces: Bitboard) -> i32 {
    RINGS.iter().map(|&ring| (pieces & ring).count() as i32).sum()
}

fn steps(from: Square, to: Square) -> i32 {
    (from.file() - to.file()).abs() + (from.rank() - to.rank()).abs()
}
