//! What is asked of the engine for one position, and the key under which the answer is kept.

use playlike_chess::Situation;
use playlike_chess::shakmaty::fen::Fen;
use playlike_chess::shakmaty::uci::UciMove;
use playlike_chess::shakmaty::{Chess, EnPassantMode, Move, Position};

use super::Mode;

#[derive(Clone)]
pub struct Request<'a> {
    pub situation: &'a Situation,
    /// A move to value alone.
    pub only: Option<Move>,
}

impl<'a> Request<'a> {
    pub fn whole(situation: &'a Situation) -> Self {
        Self { situation, only: None }
    }

    /// All that the answer depends on, beside the analysis's settings.
    pub fn key(&self, mode: Mode) -> String {
        let past = &self.situation.past;
        let mut key = match mode {
            Mode::RetainedHash => written(&past.origin(), past.moves(), ""),
            Mode::MultiPv | Mode::SinglePv => self.since_zeroing(""),
        };
        key.extend(self.only.map(|only| format!(" searchmoves {}", UciMove::from_standard(only))));
        key
    }

    /// The argument of `position`. The move number changes no value, so every position has the same.
    pub fn position(&self) -> String {
        self.since_zeroing(" 1")
    }

    /// The moves since the last capture or pawn move let the engine see repetitions.
    fn since_zeroing(&self, move_number: &str) -> String {
        let (mut position, moves) = (self.situation.past.origin(), self.situation.past.moves());
        let (settled, since) =
            moves.split_at(moves.iter().rposition(|each| each.is_zeroing()).map_or(0, |last| last + 1));
        settled.iter().for_each(|&played| position.play_unchecked(played));
        written(&position, since, move_number)
    }
}

fn written(position: &Chess, moves: &[Move], move_number: &str) -> String {
    let fen = Fen::from_position(position, EnPassantMode::Legal).to_string();
    let mut text = format!("fen {}{move_number}", fen.rsplit_once(' ').map_or(&*fen, |(rest, _)| rest));
    text.extend((!moves.is_empty()).then_some(" moves"));
    text.extend(moves.iter().map(|&played| format!(" {}", UciMove::from_standard(played))));
    text
}
