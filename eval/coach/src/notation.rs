//! Positions, moves and values as chess players write them.

use playlike_chess::shakmaty::fen::Fen;
use playlike_chess::shakmaty::san::SanPlus;
use playlike_chess::shakmaty::{Chess, Color, EnPassantMode, Move, Position};
use playlike_regan::Values;

pub fn fen(position: &Chess) -> String {
    Fen::from_position(position, EnPassantMode::Legal).to_string()
}

pub(crate) fn san(position: &Chess, legal: Move) -> String {
    SanPlus::from_move(position.clone(), legal).to_string()
}

/// As in `12. Nf3` and `12... Nf6`.
pub fn numbered(position: &Chess, legal: Move) -> String {
    format!("{}{} {}", position.fullmoves(), position.turn().fold_wb(".", "..."), san(position, legal))
}

/// From White's side, as in `+1.2` and `#-3`. `value` is for `mover`.
pub fn evaluation(value: i16, mover: Color) -> String {
    let value = mover.fold_wb(value, -value);
    match Values::mate(value) {
        Some(moves) => format!("#{moves}"),
        None if value.abs() < 5 => "0.0".into(),
        None => format!("{:+.1}", f64::from(value) / 100.0),
    }
}
