//! Positions and moves as Leela Chess Zero encodes them, which is what Maia-1 reads and writes.

use shakmaty::zobrist::Zobrist64;
use shakmaty::{Bitboard, Board, CastlingSide, Chess, Color, EnPassantMode, Move, Position, Role};

use crate::Past;
use crate::moves::as_seen_by;

const POSITIONS_SHOWN: usize = 8;
const PLANES_A_POSITION: usize = 13;

/// 112 planes, mirrored so that the mover plays up the board.
///
/// | plane | content |
/// |---|---|
/// | 13t + 0-11 | the mover's, then the opponent's pieces t plies ago, for t up to 7 |
/// | 13t + 12 | all ones if that position had occurred before |
/// | 104-107 | castling rights: the mover's long and short, then the opponent's |
/// | 108 | all ones if Black is to move |
/// | 109 | the halfmove clock, which is no bit, and is kept apart |
/// | 110, 111 | all zeros, all ones |
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LeelaPlanes {
    pub bits: [u64; Self::COUNT],
    pub halfmoves: u32,
}

impl LeelaPlanes {
    pub const COUNT: usize = 112;
    pub const HALFMOVE_PLANE: usize = 109;
}

/// A game replayed, ready to be encoded where it stands or one move on.
#[derive(Clone)]
pub struct LeelaGame {
    position: Chess,
    /// The latest boards, oldest first, each with whether it is a repetition.
    boards: Vec<(Board, bool)>,
    /// Every position since the last capture or pawn move.
    repeatable: Vec<Zobrist64>,
}

impl LeelaGame {
    pub fn new(past: &Past) -> Self {
        let position = past.origin();
        // Before the standard start the networks expect empty planes, and before any other position, copies.
        let copies = if past.is_whole_game() { 0 } else { POSITIONS_SHOWN };
        let boards = vec![(before_double_step(&position), false); copies];
        let mut game = Self { position, boards, repeatable: Vec::new() };
        game.note_position();
        past.moves().iter().fold(game, |game, &played| game.play(played))
    }

    pub fn play(mut self, played: Move) -> Self {
        self.position.play_unchecked(played);
        if played.is_zeroing() {
            self.repeatable.clear();
        }
        self.note_position();
        self
    }

    fn note_position(&mut self) {
        let hash = self.position.zobrist_hash(EnPassantMode::Legal);
        self.boards.push((self.position.board().clone(), self.repeatable.contains(&hash)));
        self.boards.drain(..self.boards.len().saturating_sub(POSITIONS_SHOWN));
        self.repeatable.push(hash);
    }

    pub fn position(&self) -> &Chess {
        &self.position
    }

    pub fn planes(&self) -> LeelaPlanes {
        let mover = self.position.turn();
        let all_if = |condition: bool| if condition { Bitboard::FULL } else { Bitboard::EMPTY };
        let mut planes = [Bitboard::EMPTY; LeelaPlanes::COUNT];
        for (planes, (board, repeats)) in planes.chunks_mut(PLANES_A_POSITION).zip(self.boards.iter().rev()) {
            let pieces = [mover, !mover].into_iter().flat_map(|color| Role::ALL.map(|role| role.of(color)));
            planes.iter_mut().zip(pieces).for_each(|(plane, piece)| *plane = board.by_piece(piece));
            planes[12] = all_if(*repeats);
        }
        for (side, color) in [mover, !mover].into_iter().enumerate() {
            for (wing, castling) in [CastlingSide::QueenSide, CastlingSide::KingSide].into_iter().enumerate() {
                planes[104 + 2 * side + wing] = all_if(self.position.castles().has(color, castling));
            }
        }
        planes[108] = all_if(mover.is_black());
        planes[111] = Bitboard::FULL;
        let bits = planes.map(|plane| mover.fold_wb(plane, plane.flip_vertical()).0);
        LeelaPlanes { bits, halfmoves: self.position.halfmoves() }
    }
}

/// There is no en-passant plane: the networks see the pawn's double step in the history.
fn before_double_step(position: &Chess) -> Board {
    let mut board = position.board().clone();
    if let Some(passed) = position.legal_ep_square() {
        let forwards = position.turn().fold_wb(8, -8);
        if let Some((now, home)) = passed.offset(-forwards).zip(passed.offset(forwards)) {
            board.discard_piece_at(now);
            board.set_piece_at(home, (!position.turn()).pawn());
        }
    }
    board
}

/// Where the convolutional policy head puts a legal move: its plane of 80, and its origin.
pub fn leela_policy_cell(played: Move, mover: Color) -> (usize, usize) {
    const DIRECTIONS: [(i32, i32); 8] = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)];
    const JUMPS: [(i32, i32); 8] = [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)];
    // Promoting to a knight counts as the plain step.
    const PROMOTIONS: [Role; 3] = [Role::Rook, Role::Bishop, Role::Queen];

    // For Leela as for shakmaty, a castling king goes to its rook's square.
    let from = played.from().expect("standard chess has no drops");
    let [from, to] = [from, played.to()].map(|square| as_seen_by(mover, square));
    let (right, up) = (to.file() - from.file(), to.rank() - from.rank());
    let promotion = PROMOTIONS.iter().position(|&role| Some(role) == played.promotion());
    let plane = match (promotion, JUMPS.iter().position(|&jump| jump == (right, up))) {
        (Some(piece), _) => 64 + 3 * (right + 1) as usize + piece,
        (_, Some(jump)) => 56 + jump,
        _ => {
            let direction = DIRECTIONS.iter().position(|&step| step == (right.signum(), up.signum()));
            7 * direction.expect("a move leaves its square") + from.distance(to) as usize - 1
        }
    };
    (plane, from as usize)
}
