//! What a model is told before it predicts a move.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use shakmaty::{Chess, Move, Position};

use crate::{Clock, Conditions, Rating};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Situation {
    pub position: Chess,
    pub rating: Rating,
    pub opponent_rating: Rating,
    /// Must lead to `position`.
    pub past: Past,
    /// The mover's time before this move, if it is known.
    pub clock: Option<Clock>,
    pub opponent_clock: Option<Clock>,
    pub conditions: Conditions,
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
            past: Past { origin, line: moves.into(), plies: moves.len(), clocks: Arc::default() },
            clock: None,
            opponent_clock: None,
            conditions: Conditions::default(),
        }
    }

    /// How many plies were played before, by the position's move number.
    pub fn ply(&self) -> u16 {
        let moves = self.position.fullmoves().get().min(10_000) as u16 - 1;
        2 * moves + u16::from(self.position.turn().is_black())
    }

    /// This position, and the game's earlier ones since its last capture or pawn move: all that can come again.
    pub fn repeatable_positions(&self) -> Vec<Chess> {
        // The game is drawn by then.
        let reach = self.position.halfmoves().min(150) as usize;
        let (mut all, mut current) = (vec![self.position.clone()], self.past.origin());
        for (&played, ago) in self.past.moves().iter().zip((1..=self.past.plies).rev()).filter(|_| reach > 0) {
            all.extend((ago <= reach).then(|| current.clone()));
            current.play_unchecked(played);
        }
        all
    }

    /// With these in place of whatever is unknown.
    pub fn completed(&self, usual: Conditions, clock: Option<Clock>) -> Cow<'_, Self> {
        match (self.conditions.or(usual), self.clock.or(clock)) {
            same if same == (self.conditions, self.clock) => Cow::Borrowed(self),
            (conditions, clock) => Cow::Owned(Self { conditions, clock, ..self.clone() }),
        }
    }

    /// As if the game had been written down without clocks.
    pub fn without_clocks(&self) -> Self {
        Self { clock: None, opponent_clock: None, past: self.past.clone().with_clocks(Arc::default()), ..self.clone() }
    }

    /// Only the moves and the ratings.
    pub fn without_conditions(&self) -> Self {
        Self { conditions: Conditions::default(), ..self.without_clocks() }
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
    /// The mover's clock after each move of `line`, or empty. Equality leaves them out, since no backbone reads them.
    clocks: Arc<[Option<Clock>]>,
}

impl Past {
    /// The first `plies` moves of a game from the standard start.
    pub fn in_game(moves: Arc<[Move]>, plies: usize) -> Self {
        Self { origin: None, line: moves, plies, clocks: Arc::default() }
    }

    pub fn with_clocks(self, clocks: Arc<[Option<Clock>]>) -> Self {
        Self { clocks, ..self }
    }

    /// The clock after the move of so many plies ago, from 1 on.
    pub fn clock_before(&self, plies: usize) -> Option<Clock> {
        *self.clocks.get(self.plies.checked_sub(plies).filter(|_| plies > 0)?)?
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
