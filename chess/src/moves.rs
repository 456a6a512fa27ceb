//! Maia-2's vocabulary of 1,880 moves, always written from White's side of the board.

use std::sync::LazyLock;

use shakmaty::uci::UciMove;
use shakmaty::{Bitboard, Chess, Color, File, Move, Position, Rank, Role, Square, attacks};

/// A move's place among the policy head's outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MoveIndex(u16);

const PROMOTIONS: [Role; 4] = [Role::Queen, Role::Rook, Role::Bishop, Role::Knight];

struct Vocabulary {
    moves: Vec<(Square, Square, Option<Role>)>,
    /// By origin and target: the plain move's index, and that of promoting to a queen.
    plain: [[u16; 64]; 64],
    promoting: [[u16; 64]; 64],
}

static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    let mut vocabulary =
        Vocabulary { moves: Vec::with_capacity(MoveIndex::COUNT), plain: [[0; 64]; 64], promoting: [[0; 64]; 64] };
    for from in Square::ALL {
        let slides = attacks::queen_attacks(from, Bitboard::EMPTY);
        let jumps = attacks::knight_attacks(from);
        for to in slides.into_iter().rev().chain(jumps.into_iter().rev()) {
            vocabulary.plain[from as usize][to as usize] = vocabulary.moves.len() as u16;
            vocabulary.moves.push((from, to, None));
        }
    }
    for file in File::ALL {
        let from = Square::from_coords(file, Rank::Seventh);
        for target in [0, -1, 1].into_iter().filter_map(|step| file.offset(step)) {
            let to = Square::from_coords(target, Rank::Eighth);
            vocabulary.promoting[from as usize][to as usize] = vocabulary.moves.len() as u16;
            vocabulary.moves.extend(PROMOTIONS.map(|role| (from, to, Some(role))));
        }
    }
    vocabulary
});

/// Where `square` lies once the board is turned so that `mover` plays up it. Its own inverse.
pub(crate) fn as_seen_by(mover: Color, square: Square) -> Square {
    mover.fold_wb(square, square.flip_vertical())
}

/// Origin and target as UCI has them: castling is the king's two steps.
pub(crate) fn endpoints(played: Move) -> (Square, Square) {
    match UciMove::from_standard(played) {
        UciMove::Normal { from, to, .. } => (from, to),
        _ => unreachable!("standard chess has no drops or null moves"),
    }
}

/// Origin and target on the board that the networks see.
pub fn mirrored_squares(played: Move, mover: Color) -> [Square; 2] {
    <[Square; 2]>::from(endpoints(played)).map(|square| as_seen_by(mover, square))
}

impl MoveIndex {
    pub const COUNT: usize = 1880;

    pub fn new(index: u16) -> Option<Self> {
        (usize::from(index) < Self::COUNT).then_some(Self(index))
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT as u16).map(Self)
    }

    /// The index of a legal move by `mover`.
    pub fn encode(played: Move, mover: Color) -> Self {
        let [from, to] = mirrored_squares(played, mover).map(|square| square as usize);
        Self(match PROMOTIONS.iter().position(|&role| Some(role) == played.promotion()) {
            Some(piece) => VOCABULARY.promoting[from][to] + piece as u16,
            None => VOCABULARY.plain[from][to],
        })
    }

    /// The move that this index stands for in `position`, if it is legal there.
    pub fn decode(self, position: &Chess) -> Option<Move> {
        let mover = position.turn();
        let played = self.uci(mover).to_move(position).ok()?;
        // shakmaty also reads "king takes own rook" as castling, which has another index.
        (Self::encode(played, mover) == self).then_some(played)
    }

    pub fn uci(self, mover: Color) -> UciMove {
        let (from, to, promotion) = VOCABULARY.moves[self.index()];
        UciMove::Normal { from: as_seen_by(mover, from), to: as_seen_by(mover, to), promotion }
    }

    pub fn index(self) -> usize {
        self.0.into()
    }
}
