use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use playlike_encoding::shakmaty::{CastlingMode, Chess, Position, PositionError, fen::Fen, san::SanPlus, uci::UciMove};
use playlike_encoding::{Rating, Situation};
use serde::Serialize;
use serde_json::json;

use super::Output;
use crate::playing::PlayingOptions;
use crate::tables::table;

const DEFAULT_RATING: Rating = Rating(1500);

#[derive(Args)]
pub struct Predict {
    /// The position, or `startpos`
    #[arg(long, value_parser = position)]
    fen: Chess,
    /// Moves to play from it first, as in e2e4 e7e5. The built-in models do better when they see them
    #[arg(long, value_name = "UCI", num_args = 1..)]
    moves: Vec<String>,
    #[command(flatten)]
    playing: PlayingOptions,
    /// The mover's rating [default: the player's, or 1500]
    #[arg(long, value_name = "R")]
    rating: Option<u16>,
    /// The opponent's rating [default: the mover's]
    #[arg(long, value_name = "R")]
    opponent_rating: Option<u16>,
}

#[derive(Serialize)]
struct Candidate {
    uci: String,
    san: String,
    probability: f64,
}

/// Rights and en-passant squares that cannot be used are dropped, as many programs write them.
fn position(fen: &str) -> Result<Chess> {
    if fen.trim() == "startpos" {
        return Ok(Chess::default());
    }
    let position = fen.trim().parse::<Fen>()?.into_position(CastlingMode::Standard);
    Ok(position
        .or_else(PositionError::ignore_invalid_castling_rights)
        .or_else(PositionError::ignore_invalid_ep_square)?)
}

impl Predict {
    pub fn run(self) -> Result<Output> {
        let (mut position, mut line) = (self.fen.clone(), Vec::new());
        for (number, text) in (1..).zip(self.moves.iter().flat_map(|moves| moves.split_whitespace())) {
            let played = text.parse::<UciMove>().ok().and_then(|uci| uci.to_move(&position).ok());
            let problem =
                || anyhow!("--moves: move {number}, {text:?}, is not legal there; write moves as e2e4 or a7a8q");
            position.play_unchecked(*line.push_mut(played.ok_or_else(problem)?));
        }
        ensure!(!position.legal_moves().is_empty(), "the game is over in this position; give one with a legal move");

        let prediction = self.playing.with_predictor(|predictor, player| {
            let rating = self.rating.map(Rating).or(player.map(|player| player.rating)).unwrap_or(DEFAULT_RATING);
            let situation = Situation::after(self.fen, &line, rating, self.opponent_rating.map_or(rating, Rating));
            predictor.predict(&[&situation]).pop().context("no prediction was made")
        })?;

        let white_score = position.turn().fold_wb(prediction.score, 1.0 - prediction.score);
        let candidate = |(legal, probability)| Candidate {
            uci: UciMove::from_standard(legal).to_string(),
            san: SanPlus::from_move(position.clone(), legal).to_string(),
            probability,
        };
        let moves: Vec<Candidate> = prediction.moves.into_iter().map(candidate).collect();
        let lines = moves
            .iter()
            .map(|each| vec![each.san.clone(), each.uci.clone(), format!("{:.1}%", 100.0 * each.probability)]);
        let text =
            format!("{}\n\nWhite's expected score: {white_score:.2}", table(["move", "uci", "probability"], lines));
        Output::new(json!({ "moves": moves, "white_score": white_score }), text)
    }
}
