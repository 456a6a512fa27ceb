//! The turns that say little of a player's skill.

use std::fmt;

use playlike_chess::Decision;
use playlike_chess::shakmaty::Position;
use serde::{Deserialize, Serialize};

use crate::Turn;

/// In the order in which they are tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    Opening,
    Late,
    Forced,
    Repetition,
    /// The engine crashed or hung on it twice.
    Failed,
    Decided,
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exclusions {
    /// The last move number of the opening.
    pub opening: u16,
    /// The last move number that counts.
    pub last_move: Option<u16>,
    pub keep_repetitions: bool,
    /// A lead of more centipawns than this decides the game.
    pub decided: u16,
}

impl Default for Exclusions {
    fn default() -> Self {
        Self { opening: 8, last_move: None, keep_repetitions: false, decided: 300 }
    }
}

impl Exclusions {
    /// The first rule that applies, of those that need no engine.
    pub fn on_sight(&self, decision: &Decision) -> Option<Rule> {
        match decision.ply / 2 + 1 {
            number if number <= self.opening => Some(Rule::Opening),
            number if self.last_move.is_some_and(|last| number > last) => Some(Rule::Late),
            _ if decision.situation.position.legal_moves().len() == 1 => Some(Rule::Forced),
            _ => (!self.keep_repetitions && repeats(decision)).then_some(Rule::Repetition),
        }
    }

    pub fn is_decided(&self, turn: &Turn) -> bool {
        turn.value().unsigned_abs() > self.decided
    }
}

/// Whether the position before or after the move has occurred already.
fn repeats(Decision { situation, played, .. }: &Decision) -> bool {
    // A position comes back after four plies at the soonest, of which this move may be the last.
    if situation.position.halfmoves() < 3 {
        return false;
    }
    let mut after = situation.position.clone();
    after.play_unchecked(*played);
    situation.repeatable_positions()[1..].iter().any(|earlier| [&situation.position, &after].contains(&earlier))
}

impl fmt::Display for Exclusions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "--opening {} --decided {}", self.opening, self.decided)?;
        self.last_move.map_or(Ok(()), |last| write!(f, " --last-move {last}"))?;
        f.write_str(if self.keep_repetitions { " --keep-repetitions" } else { "" })
    }
}
