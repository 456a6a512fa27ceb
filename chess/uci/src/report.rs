//! The `info` lines that go with a move.

use playlike_chess::shakmaty::uci::UciMove;
use playlike_chess::shakmaty::{Chess, Move, Position};
use playlike_chess::{Prediction, Wdl};

/// Values go no higher, but for mates. People score about 7% against such a lead.
const DECISIVE: f64 = 1000.0;
/// A short search counts only the material of a rook, and does not see the mate.
const BARE_KING_IS_LOST: f64 = -450.0;
/// A gap in rating or on the clock must not make a bot resign a sound position.
const FURTHEST_FROM_THE_VALUE: f64 = 300.0;
const MOST_CENTIPAWNS: f64 = 10_000.0;

/// Odds of 2 to 1 are a pawn, and 11 to 1 are ten, which is about where an engine's ten pawns leave people.
/// `value` is the best move's, if the moves were valued.
fn centipawns(expected_score: f64, value: Option<f64>) -> i32 {
    let log_odds = (expected_score / (1.0 - expected_score)).ln();
    let by_odds = (100.0 * log_odds.abs().exp_m1()).min(MOST_CENTIPAWNS).copysign(log_odds);
    let bounded = match value {
        Some(value) if value <= -DECISIVE => by_odds.min(value),
        Some(value) if value >= DECISIVE => by_odds.max(value),
        Some(value) => by_odds.clamp(value - FURTHEST_FROM_THE_VALUE, value + FURTHEST_FROM_THE_VALUE),
        None => by_odds,
    };
    bounded.round() as i32
}

/// It is the position's, and so the same for every move.
pub fn score(position: &Chess, expected_score: f64, value: Option<i16>) -> String {
    let is_hopeless = |value| position.us().count() == 1 && value <= BARE_KING_IS_LOST;
    let value = value.map(f64::from).map(|value| if is_hopeless(value) { value.min(-DECISIVE) } else { value });
    format!("score cp {}", centipawns(expected_score, value))
}

pub fn wdl(prediction: &Prediction) -> String {
    let per_mille = |wdl: Wdl| [wdl.win, wdl.win + wdl.draw].map(|chance| (1000.0 * chance).round());
    let [win, no_loss] = prediction.wdl().map_or([(1000.0 * prediction.score).round(); 2], per_mille);
    format!(" wdl {win} {} {}", no_loss - win, 1000.0 - no_loss)
}

pub fn info(place: usize, (legal, probability): (Move, f64), score: &str) -> String {
    let legal = UciMove::from_standard(legal);
    format!("info depth 1 multipv {place} {score} nodes 1 pv {legal} string probability {probability}")
}
