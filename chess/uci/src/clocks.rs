//! The clocks of a game so far. UCI sends only the present ones, and a person's pace follows their earlier moves.

use playlike_chess::shakmaty::Position;
use playlike_chess::{Clock, Situation, TimeControl};

use crate::limits::Limits;

#[derive(Default)]
pub struct Clocks {
    /// The first clock of this game. The protocol does not tell the base time.
    base: Option<Clock>,
    /// The mover's, after each ply.
    by_ply: Vec<Option<Clock>>,
}

impl Clocks {
    /// `situation` with the clocks of `limits` and of earlier calls. Without a `time_control`, it is guessed.
    pub fn fill_in(
        &mut self,
        mut situation: Situation,
        limits: &Limits,
        time_control: Option<TimeControl>,
    ) -> Situation {
        let (side, plies) = (situation.position.turn(), situation.past.moves().len());
        // Programs that send no `ucinewgame` start their games all the same.
        if situation.position.fullmoves().get() == 1 {
            *self = Self::default();
        }
        (situation.clock, situation.opponent_clock) = (limits.clock(side), limits.clock(!side));
        self.base = self.base.or(situation.clock);
        self.by_ply.resize(plies, None);
        for (earlier, clock) in self.by_ply.iter_mut().rev().zip([situation.opponent_clock, situation.clock]) {
            *earlier = clock;
        }
        let guessed = self.base.map(|base| TimeControl { base, increment: limits.increment(side) });
        situation.conditions.time_control = time_control.or(guessed);
        situation
    }

    /// For think times, which alone read them.
    pub fn with_earlier(&self, situation: &Situation) -> Situation {
        Situation { past: situation.past.clone().with_clocks(self.by_ply[..].into()), ..situation.clone() }
    }
}
