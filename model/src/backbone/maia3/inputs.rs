//! Situations as Maia-3 reads them. Shapes: N boards of history, L legal moves, padded.

use burn::tensor::{Device, Int, Tensor, TensorData};
use playlike_chess::shakmaty::{Chess, Color, Position, Role};
use playlike_chess::{Rating, Situation, mirrored_squares};
use playlike_nn::tensors::{floats, rectangular};

use crate::inputs::{bitboards, move_slots};

const PROMOTIONS: [Role; 4] = [Role::Queen, Role::Rook, Role::Bishop, Role::Knight];
const HIGHEST_RATING: f32 = 5000.0;

/// All but the mover's rating vector, which a player's embedding may replace.
pub struct Inputs {
    /// `[B, 64, 12 N]`.
    pub pieces: Tensor<3>,
    /// `[B, 3]`, for the variant that reads them.
    pub clocks: Option<Tensor<2>>,
    /// `[B, E]`.
    pub opponents: Tensor<2>,
}

/// Ratings have no bins: a rating's vector lies on the line between these two.
#[derive(Debug)]
pub struct RatingVectors {
    pub of_lowest: Vec<f32>,
    pub of_highest: Vec<f32>,
}

impl RatingVectors {
    pub fn of(&self, Rating(rating): Rating) -> impl Iterator<Item = f32> {
        let share = f32::from(rating).min(HIGHEST_RATING) / HIGHEST_RATING;
        self.of_highest.iter().zip(&self.of_lowest).map(move |(high, low)| share * high + (1.0 - share) * low)
    }

    /// `[B, E]`.
    pub fn of_all(&self, ratings: impl ExactSizeIterator<Item = Rating>, device: &Device) -> Tensor<2> {
        let shape = [ratings.len(), self.of_lowest.len()];
        floats(ratings.flat_map(|rating| self.of(rating)).collect(), shape, device)
    }

    /// The root mean square of how far a coordinate moves over so many rating points.
    pub fn spread_over(&self, points: f32) -> f32 {
        let squares = self.of_highest.iter().zip(&self.of_lowest).map(|(high, low)| (high - low).powi(2));
        (squares.sum::<f32>() / self.of_lowest.len() as f32).sqrt() * points / HIGHEST_RATING
    }
}

/// `[B, 64, 12 N]`. Boards run oldest first, and the oldest known one fills any slots before it.
pub fn pieces(situations: &[&Situation], history: usize, device: &Device) -> Tensor<3> {
    let of_situation = |Situation { past, .. }: &&Situation| {
        let (mut position, moves) = (past.origin(), past.moves());
        let (earlier, recent) = moves.split_at(moves.len().saturating_sub(history - 1));
        earlier.iter().for_each(|&played| position.play_unchecked(played));
        let mut planes = board(&position).repeat(history - recent.len());
        for &played in recent {
            position.play_unchecked(played);
            planes.extend(board(&position));
        }
        planes
    };
    bitboards(Vec::from_iter(situations.iter().map(of_situation)).iter().map(Vec::as_slice), device)
}

/// As its own mover sees it, so that the boards of a history alternate in orientation and colours.
fn board(position: &Chess) -> Vec<u64> {
    let mover = position.turn();
    let plane = |side: Color, role: Role| {
        let squares = position.board().by_piece(role.of(side));
        mover.fold_wb(squares, squares.flip_vertical()).0
    };
    [mover, !mover].into_iter().flat_map(|side| Role::ALL.map(|role| plane(side, role))).collect()
}

/// Where each legal move's terms lie among the policy's, each `[B, L]`.
pub struct LegalMoves {
    /// `64 from + to`.
    pub squares: Tensor<2, Int>,
    /// `4 to + piece`.
    pub promotions: Tensor<2, Int>,
    /// 1 for a promotion, and else 0.
    pub promotes: Tensor<2>,
    pub counts: Vec<usize>,
}

impl LegalMoves {
    pub fn of(situations: &[&Situation], device: &Device) -> Self {
        let (mut squares, mut promotions, mut promotes) = (Vec::new(), Vec::new(), Vec::new());
        for Situation { position, .. } in situations {
            let terms = position.legal_moves().into_iter().map(|legal| {
                let [from, to] = mirrored_squares(legal, position.turn()).map(i32::from);
                let piece = PROMOTIONS.iter().position(|&role| Some(role) == legal.promotion());
                (64 * from + to, (4 * to + piece.unwrap_or(0) as i32, f32::from(piece.is_some())))
            });
            let (of_squares, (of_promotions, marks)): (Vec<_>, (Vec<_>, Vec<_>)) = terms.unzip();
            squares.push(of_squares);
            promotions.push(of_promotions);
            promotes.push(marks);
        }
        let counts = Vec::from_iter(squares.iter().map(Vec::len));
        let shape = [situations.len(), move_slots(counts.iter().copied(), device)];
        let [squares, promotions] = [squares, promotions]
            .map(|rows| Tensor::from_data(TensorData::new(rectangular(&rows, shape[1]), shape), device));
        Self { squares, promotions, promotes: floats(rectangular(&promotes, shape[1]), shape, device), counts }
    }
}
