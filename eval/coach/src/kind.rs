//! Naming a bad move by what it overlooks.

use playlike_chess::shakmaty::{Chess, Move, Position, Role};
use playlike_chess::tactics::{after, booty, exchange, hanging, settle, worth};
use playlike_regan::Values;
use serde::Serialize;

/// A longer mate is not what the player overlooked.
const SHORT_MATE: i16 = 3;
/// In pawns: a piece for a pawn, or a rook for a minor piece.
const A_PIECE: i32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    MissedMate,
    AllowedMate,
    MissedCapture,
    BadCapture,
    HangingMove,
    PieceLeftHanging,
    AllowedFork,
    MissedFork,
    DroppedPawn,
    MissedCheck,
    BadTrade,
    KingMove,
    PawnMove,
    PieceMove,
}

impl Kind {
    /// Of `played`, which is much worse than `best`. Each comes with its value. The most concrete fault names it.
    pub(crate) fn of(position: &Chess, (played, value): (Move, i16), (best, best_value): (Move, i16)) -> Self {
        let is_short_mate = |value| Values::mate(value).is_some_and(|moves| (1..=SHORT_MATE).contains(&moves));
        let (next, ideal) = (after(position, played), after(position, best));
        // In pawns, once the captures are over.
        let (gain, best_gain) = (booty(played) - settle(&next), booty(best) - settle(&ideal));
        let (lost, missed) = (best_gain.min(0) - gain.min(0), best_gain.max(0) - gain.max(0));
        let target = hanging(next.board(), position.turn()).max_by_key(|&(_, gain)| gain).map(|(square, _)| square);
        let can_fork = |position: &Chess| position.legal_moves().into_iter().any(|reply| forks(position, reply));
        match target {
            _ if is_short_mate(best_value) => Self::MissedMate,
            _ if is_short_mate(-value) => Self::AllowedMate,
            _ if best.is_capture() && booty(best) > booty(played) && missed > 0 && missed >= lost => {
                Self::MissedCapture
            }
            Some(square) if lost > 0 && square == played.to() && played.is_capture() => Self::BadCapture,
            Some(square) if lost >= A_PIECE && square == played.to() => Self::HangingMove,
            Some(square) if lost >= A_PIECE && next.board().role_at(square) != Some(Role::Pawn) => {
                Self::PieceLeftHanging
            }
            _ if can_fork(&next) && !can_fork(&ideal) => Self::AllowedFork,
            _ if forks(position, best) => Self::MissedFork,
            Some(_) if lost > 0 => Self::DroppedPawn,
            _ if ideal.is_check() && !next.is_check() => Self::MissedCheck,
            _ if played.is_capture() => Self::BadTrade,
            _ if played.role() == Role::King => Self::KingMove,
            _ if played.role() == Role::Pawn => Self::PawnMove,
            _ => Self::PieceMove,
        }
    }

    /// Whether a short search can be trusted to find it. The others take an engine's judgement.
    pub fn is_tactical(self) -> bool {
        self <= Self::DroppedPawn
    }

    pub fn title(self) -> &'static str {
        self.words().0
    }

    pub fn meaning(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::MissedMate => ("A missed mate", "There was a mate in three moves or fewer."),
            Self::AllowedMate => ("A mate allowed", "The move lets the opponent mate in three moves or fewer."),
            Self::MissedCapture => ("A missed capture", "A capture would have won material."),
            Self::BadCapture => ("A capture that loses material", "The piece is taken back, and was worth more."),
            Self::HangingMove => ("A piece put where it hangs", "The piece that moved can be won on its new square."),
            Self::PieceLeftHanging => {
                ("A piece left hanging", "The move ignores a threat to a piece, or takes its defender away.")
            }
            Self::AllowedFork => ("A fork allowed", "The opponent can now attack two things at once."),
            Self::MissedFork => ("A missed fork", "A move would have attacked two things at once."),
            Self::DroppedPawn => ("A pawn dropped", "The move gives up a pawn for too little."),
            Self::MissedCheck => ("A missed check", "The best move was a check, and a quieter one was played."),
            Self::BadTrade => {
                ("A wrong capture or trade", "Nothing hangs at once, but the capture spoils the position.")
            }
            Self::KingMove => ("A wrong king move", "Nothing hangs at once, but the king is worse on that square."),
            Self::PawnMove => ("A wrong pawn move", "Nothing hangs at once, but the move weakens or wastes time."),
            Self::PieceMove => {
                ("A misplaced piece", "Nothing hangs at once, but the position called for another move.")
            }
        }
    }
}

/// Whether the piece is safe on its new square, and from there attacks two that it could win.
fn forks(position: &Chess, played: Move) -> bool {
    let (next, side) = (after(position, played), position.turn());
    let board = next.board();
    let targets = board.attacks_from(played.to()) & board.by_color(!side) & !board.pawns();
    let is_won = |&square: &_| {
        board.role_at(square).is_some_and(|role| worth(role) > worth(played.role()))
            || exchange(board, square, side) > 0
    };
    !played.is_castle() && targets.into_iter().filter(is_won).count() >= 2 && exchange(board, played.to(), !side) == 0
}

#[cfg(test)]
mod tests {
    use playlike_chess::Line;

    use super::*;

    #[test]
    fn textbook_mistakes_get_their_names() {
        let (mate_in_one, mated_in_one) = (1990, -1990);
        for (position, played, best, values, kind) in [
            ("startpos moves e4 e5 Qh5 Nc6 Bc4 Nf6", "Qf3", "Qxf7", (0, mate_in_one), Kind::MissedMate),
            ("startpos moves e4 e5 Qh5 Nc6 Bc4", "Nf6", "g6", (mated_in_one, 0), Kind::AllowedMate),
            ("startpos moves e4 e5 Nf3 Qh4", "Nc3", "Nxh4", (100, 900), Kind::MissedCapture),
            ("startpos moves e4 e5 Nf3 Nc6", "Nxe5", "Bb5", (-200, 30), Kind::BadCapture),
            ("startpos moves e4 e5 Nf3 Nc6", "Ng5", "Bb5", (-300, 30), Kind::HangingMove),
            ("startpos moves e4 e5 Nf3 Nc6 Bb5 a6", "h3", "Ba4", (-300, 30), Kind::PieceLeftHanging),
            ("r3k3/p6p/8/3N4/8/8/P7/4K3 b - - 0 1", "h6", "Kd7", (-200, 200), Kind::AllowedFork),
            ("r3k3/p7/8/3N4/8/8/P7/4K3 w - - 0 1", "Nc3", "Nc7", (-200, 200), Kind::MissedFork),
            ("startpos moves e4 e5 Nf3", "h6", "Nc6", (-150, 0), Kind::DroppedPawn),
            ("startpos", "g4", "e4", (-120, 30), Kind::PawnMove),
            ("startpos moves e4 e5", "Ke2", "Nf3", (-120, 30), Kind::KingMove),
        ] {
            let line = Line::read(position).unwrap();
            let [played, best] = [played, best].map(|text| line.legal_move(text).unwrap());
            assert_eq!(Kind::of(line.end(), (played, values.0), (best, values.1)), kind, "{position}");
        }
    }
}
