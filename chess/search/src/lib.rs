//! A small alpha-beta search that values every legal move in a few milliseconds. It stands in for an engine.
//!
//! It looks about three plies ahead in a middlegame and five in an ending, and then plays out the captures. So it
//! sees forks, mates in two, stalemates and repetitions, and knows almost nothing of strategy. Its effort is counted
//! in positions, so its values are the same on every machine. Player files store weights that were fitted to them.

mod evaluation;

use playlike_chess::Situation;
use playlike_chess::shakmaty::{Chess, Move, Position};
use playlike_chess::tactics::after;
use playlike_uci::Score;

use crate::evaluation::{evaluate, worth};

const MATE: i32 = 30_000;
const LONGEST_LINE: usize = 32;
const DEEPEST: u32 = 8;
/// The search goes one ply deeper until it has seen so many positions.
const ENOUGH_POSITIONS: u32 = 6_000;
/// Bounds the time for a position with nine queens a side.
const MOST_POSITIONS: u32 = 150_000;
/// The most that a move is taken to gain beside material.
const MARGIN: i32 = 120;

/// In the order of [`Position::legal_moves`].
pub fn value_moves(situation: &Situation) -> Vec<Score> {
    let mut search = Search { earlier: situation.repeatable_positions(), killers: [None; LONGEST_LINE], seen: 0 };
    let children =
        Vec::from_iter(situation.position.legal_moves().into_iter().map(|it| after(&situation.position, it)));
    let mut values = Vec::new();
    for depth in 0..DEEPEST {
        let deeper = Vec::from_iter(children.iter().map(|child| -search.value(child, depth, 1, -MATE, MATE)));
        if search.seen < MOST_POSITIONS || values.is_empty() {
            values = deeper;
        }
        if search.seen >= ENOUGH_POSITIONS {
            break;
        }
    }
    let score = |value: i32| match MATE - value.abs() {
        plies if plies <= LONGEST_LINE as i32 => Score::Mate(value.signum() * ((plies + 1) / 2)),
        _ => Score::Centipawns(value),
    };
    values.into_iter().map(score).collect()
}

/// What a move takes, and what it promotes to.
fn gain(played: Move) -> i32 {
    played.capture().map_or(0, worth) + played.promotion().map_or(0, worth)
}

struct Search {
    earlier: Vec<Chess>,
    /// By ply, the quiet move that was last best. It is often best in the next position too.
    killers: [Option<Move>; LONGEST_LINE],
    seen: u32,
}

impl Search {
    /// For the side to move, `ply` plies below the root. At depth 0 only captures and answers to a check are tried.
    fn value(&mut self, position: &Chess, depth: u32, ply: usize, mut alpha: i32, beta: i32) -> i32 {
        self.seen += 1;
        // A side that could do better does not repeat, so one repetition counts as the draw.
        let repeats = ply <= 2 && position.halfmoves() >= 4 && self.earlier.contains(position);
        if repeats || position.board().occupied().count() <= 3 && position.is_insufficient_material() {
            return 0;
        }
        let (standing, is_check) = (evaluate(position), position.is_check());
        let may_stand = depth == 0 && !is_check;
        if self.seen >= MOST_POSITIONS || ply == LONGEST_LINE || may_stand && standing >= beta && ply > 1 {
            return standing;
        }
        let mut moves = position.legal_moves();
        if moves.is_empty() {
            return if is_check { ply as i32 - MATE } else { 0 };
        }
        if position.halfmoves() >= 100 {
            return 0;
        }
        let mut best = if may_stand { standing } else { -MATE };
        moves.retain(|&mut each| !may_stand || gain(each) > 0 && !loses_the_exchange(position, each));
        order(&mut moves, self.killers[ply]);
        for each in moves {
            alpha = alpha.max(best);
            if alpha >= beta {
                break;
            }
            let (next, hope) = (after(position, each), standing + gain(each) + MARGIN);
            if depth <= 1 && !is_check && hope <= alpha && !next.is_check() {
                best = best.max(hope);
                continue;
            }
            let value = -self.value(&next, depth.saturating_sub(1), ply + 1, -beta, -alpha);
            if value > alpha && gain(each) == 0 {
                self.killers[ply] = Some(each);
            }
            best = best.max(value);
        }
        best
    }
}

/// The captures first, the best for the least leading, and then the killer. Sorting the rest would take a third of the time.
fn order(moves: &mut [Move], killer: Option<Move>) {
    let mut promising = 0;
    for place in 0..moves.len() {
        if moves[place].is_capture() || moves[place].is_promotion() || Some(moves[place]) == killer {
            moves.swap(promising, place);
            promising += 1;
        }
    }
    moves[..promising].sort_unstable_by_key(|&each| (-gain(each), worth(each.role())));
}

/// Whether a capture gives a piece for a smaller one that is defended.
fn loses_the_exchange(position: &Chess, capture: Move) -> bool {
    let board = position.board();
    worth(capture.role()) > gain(capture) + MARGIN
        && board.attacks_to(capture.to(), !position.turn(), board.occupied()).any()
}

#[cfg(test)]
mod tests {
    use playlike_chess::{Line, Rating};

    use super::*;

    fn value_of(position: &str, played: &str) -> Score {
        let line = Line::read(position).unwrap();
        let place = line.end().legal_moves().iter().position(|&each| Some(each) == line.legal_move(played));
        value_moves(&line.situation(Rating::TYPICAL, Rating::TYPICAL))[place.unwrap()]
    }

    #[test]
    fn it_sees_mates_stalemates_and_repetitions() {
        assert_eq!(value_of("6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1", "Ra8"), Score::Mate(1));
        assert_eq!(value_of("r5k1/5ppp/8/8/8/8/3R4/3RK3 w - - 0 1", "Rd8"), Score::Mate(2));
        assert_eq!(value_of("startpos moves f3 e5", "g4"), Score::Mate(-1));
        assert_eq!(value_of("7k/8/5K2/8/8/8/8/6Q1 w - - 0 1", "Qg6"), Score::Centipawns(0));
        let shuffled = "8/8/8/3k4/8/8/8/R3K3 w - - 0 1 moves Ra2 Kd6 Ra1 Kd5";
        assert_eq!(value_of(shuffled, "Ra2"), Score::Centipawns(0));
        assert!(matches!(value_of(shuffled, "Ke2"), Score::Centipawns(400..)));
    }

    #[test]
    fn it_sees_a_fork_and_a_piece_left_hanging() {
        assert!(matches!(value_of("r3k3/p7/8/3N4/8/8/P7/4K3 w - - 0 1", "Nc7"), Score::Centipawns(150..400)));
        assert!(matches!(value_of("r3k3/p7/8/3N4/8/8/P7/4K3 w - - 0 1", "Nc3"), Score::Centipawns(..-100)));
        assert!(matches!(value_of("startpos moves e4 e5 Nf3 Nc6", "Ng5"), Score::Centipawns(..-200)));
    }

    #[test]
    fn a_brawl_of_queens_is_bounded_and_values_every_move() {
        let line = Line::read("k7/pp6/qqqqqqqq/QQQQQQQQ/qqqqqqqq/QQQQQQQQ/PP6/K7 w - - 0 1").unwrap();
        let values = value_moves(&line.situation(Rating::TYPICAL, Rating::TYPICAL));
        assert_eq!(values.len(), line.end().legal_moves().len());
    }
}
