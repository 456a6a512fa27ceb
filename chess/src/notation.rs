//! Positions and moves as people and other programs write them.

use serde::Serialize;
use shakmaty::fen::Fen;
use shakmaty::san::{San, SanPlus};
use shakmaty::uci::UciMove;
use shakmaty::{CastlingMode, Chess, Color, EnPassantMode, Move, Position, PositionError};

use crate::epd::Record;
use crate::{Prediction, Predictor, Rating, Situation, ThinkTime, Wdl};

/// With many more queens than this, the moves could outgrow shakmaty's list of them.
const MOST_PIECES: usize = 24;

#[derive(Debug, thiserror::Error)]
pub enum NotationError {
    #[error("{text:.100?} is no position ({problem}); give a FEN, or `startpos`")]
    Position { text: String, problem: String },
    #[error("move {number}, {text:.20?}, is not legal there; write moves as e2e4 and a7a8q, or as e4 and a8=Q")]
    Move { number: usize, text: String },
    #[error(
        "{0:.20?} has no place after the position; put `moves` before moves, `;` after an operation and `#` before a comment"
    )]
    Stray(String),
}

/// A position, and the legal moves played from it.
#[derive(Clone, Debug, Default)]
pub struct Line {
    origin: Chess,
    moves: Vec<Move>,
    end: Chess,
}

impl Line {
    /// A FEN, an EPD record or `startpos`, perhaps followed by `moves` and some, as in UCI.
    pub fn read(text: &str) -> Result<Self, NotationError> {
        let Record { fen, moves } = Record::parse(text).map_err(|word| NotationError::Stray(word.into()))?;
        let origin = position(&fen).map_err(|problem| NotationError::Position { text: fen, problem })?;
        Self { end: origin.clone(), origin, moves: Vec::new() }.then(moves)
    }

    /// The moves may have their numbers among them.
    pub fn then<'a>(mut self, moves: impl IntoIterator<Item = &'a str>) -> Result<Self, NotationError> {
        let moves = moves.into_iter().map(without_number).filter(|text| !text.is_empty());
        for (number, text) in (1..).zip(moves) {
            let played = self.legal_move(text).ok_or_else(|| NotationError::Move { number, text: text.into() })?;
            self.end.play_unchecked(*self.moves.push_mut(played));
        }
        Ok(self)
    }

    pub fn legal_move(&self, text: &str) -> Option<Move> {
        legal_move(&self.end, text)
    }

    pub fn end(&self) -> &Chess {
        &self.end
    }

    pub fn fen(&self) -> String {
        Fen::from_position(&self.end, EnPassantMode::Legal).to_string()
    }

    pub fn situation(&self, rating: Rating, opponent_rating: Rating) -> Situation {
        Situation::after(self.origin.clone(), &self.moves, rating, opponent_rating)
    }
}

/// In SAN, or in UCI's notation and any letter case.
pub fn legal_move(position: &Chess, text: &str) -> Option<Move> {
    let text = text.trim_end_matches(['+', '#', '!', '?', ',']);
    let san = text.replace("0-0-0", "O-O-O").replace("0-0", "O-O").parse::<San>().ok();
    let by_uci = || text.to_ascii_lowercase().parse::<UciMove>().ok()?.to_move(position).ok();
    // SAN comes first, since `B2b4` is a bishop's move.
    san.and_then(|san| san.to_move(position).ok()).or_else(by_uci)
}

fn without_number(word: &str) -> &str {
    let rest = word.trim_start_matches(|digit: char| digit.is_ascii_digit());
    if rest.starts_with('.') { rest.trim_start_matches('.') } else { word }
}

/// Rights and en-passant squares that cannot be used are dropped, as many programs write them. Composed
/// positions that no game could reach are taken as they are.
fn position(fen: &str) -> Result<Chess, String> {
    if fen == "startpos" {
        return Ok(Chess::default());
    }
    let fen = fen.parse::<Fen>().map_err(|error| error.to_string())?;
    if Color::ALL.iter().any(|&side| fen.as_setup().board.by_color(side).count() > MOST_PIECES) {
        return Err(format!("a side has over {MOST_PIECES} pieces"));
    }
    fen.into_position(CastlingMode::Standard)
        .or_else(PositionError::ignore_invalid_castling_rights)
        .or_else(PositionError::ignore_invalid_ep_square)
        .or_else(PositionError::ignore_impossible_check)
        .or_else(PositionError::ignore_too_much_material)
        .map_err(|error| error.to_string())
}

/// What a model expects in a position.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Forecast {
    /// Every legal move, likeliest first. Empty if the game is over.
    pub moves: Vec<Candidate>,
    /// White's expected score, from 0 to 1.
    pub white_score: f64,
    /// For the side to move, from a model that tells a draw from an even chance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wdl: Option<Wdl>,
    /// A typical think time, whichever move is played. It needs a clock or a time control, and a model that has learned it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub think_seconds: Option<f64>,
}

/// A legal move, and how likely it is to be played.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Candidate {
    /// As in `g1f3`.
    pub uci: String,
    /// As in `Nf3`.
    pub san: String,
    /// From 0 to 1.
    pub probability: f64,
    /// A typical think time, if this is the move played.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub think_seconds: Option<f64>,
}

impl Prediction {
    /// `predictor` is the one that made it.
    pub fn spelt_out(&self, predictor: &dyn Predictor, situation: &Situation) -> Forecast {
        let moves = Vec::from_iter(self.moves.iter().map(|&(legal, _)| legal));
        self.spelt_out_with(predictor.think_times(situation, self, &moves), situation)
    }

    /// `times` are those of its moves.
    pub fn spelt_out_with(&self, times: Option<Vec<ThinkTime>>, situation: &Situation) -> Forecast {
        let position = &situation.position;
        let mean_log = |times: &Vec<ThinkTime>| -> f64 {
            times.iter().zip(&self.moves).map(|(time, (_, probability))| probability * time.mean_log()).sum()
        };
        let candidate = |(place, &(legal, probability)): (usize, _)| Candidate {
            think_seconds: times.as_ref().map(|times| times[place].typical_seconds()),
            uci: UciMove::from_standard(legal).to_string(),
            san: SanPlus::from_move(position.clone(), legal).to_string(),
            probability,
        };
        let score = match self.moves[..] {
            [] if position.is_check() => 0.0,
            [] => 0.5,
            _ => self.score,
        };
        Forecast {
            moves: self.moves.iter().enumerate().map(candidate).collect(),
            think_seconds: times.as_ref().map(|times| mean_log(times).exp_m1()),
            white_score: position.turn().fold_wb(score, 1.0 - score),
            wdl: self.draw.map(|draw| Wdl::of(score, if self.moves.is_empty() { 1.0 } else { draw })),
        }
    }
}
