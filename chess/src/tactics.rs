//! The counting that a player does at a glance: what hangs, and how a run of captures ends.
//! Material is in pawns.

use shakmaty::{Bitboard, Board, Chess, Color, Move, Position, Role, Square};

/// More than any capture, and small enough to stand beside them as a network's input.
pub const MATE: i32 = 20;
/// Real positions seldom need a tenth of this. It bounds the time for one with nine queens a side.
const MOST_POSITIONS_SEARCHED: u32 = 200;
/// Deeper than this, a side that is in check is taken to get out of it for free.
const PLIES_OF_EVASIONS: u32 = 2;

pub fn worth(role: Role) -> i32 {
    match role {
        Role::Pawn => 1,
        Role::Knight | Role::Bishop => 3,
        Role::Rook => 5,
        Role::Queen => 9,
        Role::King => MATE,
    }
}

/// Without the king.
pub fn material(board: &Board, side: Color) -> i32 {
    Role::ALL[..5].iter().map(|&role| worth(role) * board.by_piece(role.of(side)).count() as i32).sum()
}

/// What a move takes, and what it promotes to.
pub fn booty(played: Move) -> i32 {
    played.capture().map_or(0, worth) + played.promotion().map_or(0, |role| worth(role) - 1)
}

/// What `side` gains by captures on `square`, cheapest piece first, with either side free to stop.
/// Pins are not seen.
pub fn exchange(board: &Board, square: Square, side: Color) -> i32 {
    board.role_at(square).map_or(0, |victim| exchange_among(board, board.occupied(), square, worth(victim), side))
}

fn exchange_among(board: &Board, present: Bitboard, square: Square, victim: i32, side: Color) -> i32 {
    let attackers = board.attacks_to(square, side, present) & present;
    let cheapest = Role::ALL.into_iter().find_map(|role| Some((role, (attackers & board.by_role(role)).first()?)));
    cheapest.map_or(0, |(role, from)| {
        (victim - exchange_among(board, present.without(from), square, worth(role), !side)).max(0)
    })
}

/// Each piece of `side` that can be won, with what the opponent gains by it.
pub fn hanging(board: &Board, side: Color) -> impl Iterator<Item = (Square, i32)> + '_ {
    let pieces = board.by_color(side).without(board.kings());
    pieces.into_iter().map(move |square| (square, exchange(board, square, !side))).filter(|&(_, gain)| gain > 0)
}

pub fn attacked_by(board: &Board, pieces: Bitboard) -> Bitboard {
    pieces.into_iter().fold(Bitboard::EMPTY, |attacked, square| attacked | board.attacks_from(square))
}

pub fn after(position: &Chess, played: Move) -> Chess {
    let mut after = position.clone();
    after.play_unchecked(played);
    after
}

pub fn can_mate(position: &Chess) -> bool {
    position.legal_moves().into_iter().any(|legal| after(position, legal).is_checkmate())
}

/// What the side to move gains if both sides capture for as long as that pays.
pub fn settle(position: &Chess) -> i32 {
    search(position, -MATE, MATE, 0, &mut { MOST_POSITIONS_SEARCHED })
}

/// Alpha-beta, with bounds that count from the present material.
fn search(position: &Chess, mut floor: i32, ceiling: i32, depth: u32, budget: &mut u32) -> i32 {
    if *budget == 0 {
        return 0;
    }
    *budget -= 1;
    let must_move = depth < PLIES_OF_EVASIONS && position.is_check();
    let mut best = if must_move { -MATE } else { 0 };
    if best >= ceiling {
        return best;
    }
    let mut moves = position.legal_moves();
    moves.retain(|&mut legal| must_move || booty(legal) > floor.max(0));
    moves.sort_unstable_by_key(|&legal| (-booty(legal), worth(legal.role())));
    for legal in moves {
        floor = floor.max(best);
        if floor >= ceiling {
            break;
        }
        let gain = booty(legal);
        best = best.max(gain - search(&after(position, legal), gain - ceiling, gain - floor, depth + 1, budget));
    }
    best
}

#[cfg(test)]
mod tests {
    use shakmaty::CastlingMode;
    use shakmaty::fen::Fen;

    use super::*;

    fn position(fen: &str) -> Chess {
        fen.parse::<Fen>().unwrap().into_position(CastlingMode::Standard).unwrap()
    }

    #[test]
    fn exchanges_count_defenders_and_pieces_that_stand_behind() {
        for (fen, gain) in [
            ("4k3/8/8/3p4/8/8/8/3RK3 w - - 0 1", 1),
            ("3rk3/8/8/3p4/8/8/8/3RK3 w - - 0 1", 0),
            ("3rk3/8/8/3p4/8/8/3R4/3RK3 w - - 0 1", 1),
            ("4k3/8/4p3/3r4/8/4N3/8/4K3 w - - 0 1", 2),
        ] {
            assert_eq!(exchange(position(fen).board(), Square::D5, Color::White), gain, "{fen}");
            assert_eq!(settle(&position(fen)), gain, "{fen}");
        }
    }

    #[test]
    fn the_search_sees_pins_forks_and_mates() {
        let pinned_defender = position("4k3/8/4p3/3p4/8/8/4R3/3RK3 w - - 0 1");
        assert_eq!(exchange(pinned_defender.board(), Square::D5, Color::White), 0);
        assert_eq!(settle(&pinned_defender), 1);
        assert_eq!(settle(&position("r3k3/2N5/8/8/8/8/8/4K3 b - - 0 1")), -5);
        assert_eq!(settle(&position("R5k1/5ppp/8/8/8/8/8/4K3 b - - 0 1")), -MATE);
        assert!(can_mate(&position("6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1")) && !can_mate(&Chess::default()));
    }
}
