//! What a model is told before it predicts a move.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use shakmaty::{Chess, Move, Position};

use crate::{Clock, Rating};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Situation {
    pub position: Chess,
    pub rating: Rating,
    pub opponent_rating: Rating,
    /// Must lead to `position`.
    pub past: Past,
    /// The mover's time before this move, if it is known.
    pub clock: Option<Clock>,
}

impl Situation {
    /// A position of which nothing else is known, as from a FEN.
    pub fn new(position: Chess, rating: Rating, opponent_rating: Rating) -> Self {
        Self::after(position, &[], rating, opponent_rating)
    }

    /// The position that the legal `moves` lead to from `origin`.
    pub fn after(origin: Chess, moves: &[Move], rating: Rating, opponent_rating: Rating) -> Self {
        let mut position = origin.clone();
        moves.iter().for_each(|&played| position.play_unchecked(played));
        let is_start = origin == Chess::default() && origin.halfmoves() == 0;
        let origin = (!is_start).then(|| Arc::new(origin));
        Self {
            position,
            rating,
            opponent_rating,
            past: Past { origin, line: moves.into(), plies: moves.len() },
            clock: None,
        }
    }
}

/// The oldest known position, and the moves since. All of a game's situations share one list of moves.
#[derive(Clone, Debug)]
pub struct Past {
    /// `None` for the standard start.
    origin: Option<Arc<Chess>>,
    /// Goes on beyond `plies`, into what a model must not see.
    line: Arc<[Move]>,
    plies: usize,
}

impl Past {
    /// The first `plies` moves of a game from the standard start.
    pub fn in_game(moves: Arc<[Move]>, plies: usize) -> Self {
        Self { origin: None, line: moves, plies }
    }

    pub fn moves(&self) -> &[Move] {
        &self.line[..self.plies]
    }

    /// The move of so many plies ago: 1 is the opponent's last, and 2 the mover's own.
    pub fn move_before(&self, plies: usize) -> Option<Move> {
        self.moves().get(self.plies.checked_sub(plies)?).copied()
    }

    pub fn is_whole_game(&self) -> bool {
        self.origin.is_none()
    }

    pub fn origin(&self) -> Chess {
        self.origin.as_deref().cloned().unwrap_or_default()
    }

    /// shakmaty's own equality leaves out the counters, which some networks read.
    fn identity(&self) -> (Option<(&Chess, u32, u32)>, &[Move]) {
        (self.origin.as_deref().map(|origin| (origin, origin.halfmoves(), origin.fullmoves().get())), self.moves())
    }
}

impl PartialEq for Past {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Past {}

impl Hash for Past {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}
