//! The arguments that give positions, and the ratings of those who play them.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::RangedI64ValueParser;
use clap::{Args, value_parser};
use playlike_data::read_text;
use playlike_encoding::{Line, Rating, Situation};

#[derive(Args)]
pub struct PositionOptions {
    /// The position, or `startpos`
    #[arg(long, value_parser = Line::read, required_unless_present = "fens")]
    fen: Option<Line>,
    /// Moves to play from it first, as in e2e4 e7e5. The built-in models do better when they see them
    #[arg(long, value_name = "UCI", num_args = 1..)]
    moves: Vec<String>,
    /// A file with a FEN or an EPD record on each line. `moves` and some may follow a FEN
    #[arg(long, value_name = "FILE", conflicts_with_all = ["fen", "moves"])]
    pub fens: Option<PathBuf>,
    /// The mover's rating [default: the player's, or 1500]
    #[arg(long, value_name = "R", value_parser = rating())]
    rating: Option<u16>,
    /// The opponent's rating [default: the mover's]
    #[arg(long, value_name = "R", value_parser = rating())]
    opponent_rating: Option<u16>,
}

pub fn rating() -> RangedI64ValueParser<u16> {
    value_parser!(u16).range(1..=i64::from(Rating::MAX.0))
}

impl PositionOptions {
    pub fn lines(&self, most: usize) -> Result<Vec<Line>> {
        let Some(path) = &self.fens else {
            let moves = self.moves.iter().flat_map(|moves| moves.split_whitespace());
            return Ok(vec![self.fen.clone().unwrap_or_default().then(moves).context("--moves")?]);
        };
        let text = read_text(path)?.replace("\r\n", "\n");
        // A spreadsheet may put quotes around a cell.
        let lines = (1..).zip(text.split(['\n', '\r']).map(|line| line.trim().trim_matches('"')));
        let lines = Vec::from_iter(lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).take(most + 1));
        ensure!(!lines.is_empty(), "{} has no position; put a FEN on each line", path.display());
        ensure!(lines.len() <= most, "{} has over {most} positions; split it", path.display());
        let read = |(number, line)| Line::read(line).with_context(|| format!("{}:{number}", path.display()));
        lines.into_iter().map(read).collect()
    }

    pub fn situations(&self, lines: &[Line], usual: Rating) -> Vec<Situation> {
        let rating = self.rating.map_or(usual, Rating);
        lines.iter().map(|line| line.situation(rating, self.opponent_rating.map_or(rating, Rating))).collect()
    }
}
