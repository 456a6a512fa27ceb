//! The arguments that give positions, and the ratings of those who play them.

use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::RangedI64ValueParser;
use clap::{Args, value_parser};
use playlike_chess::{Clock, Conditions, Line, Rating, Site, Situation, Timing};
use playlike_data::List;
use playlike_model::FittedPlayer;

#[derive(Args)]
pub struct PositionOptions {
    /// The position, or `startpos`
    #[arg(long, value_parser = Line::read, required_unless_present = "fens")]
    fen: Option<Line>,
    /// Moves to play from it first, as in e2e4 e7e5 or e4 e5. The built-in models do better when they see them
    #[arg(long, value_name = "MOVES", num_args = 1..)]
    moves: Vec<String>,
    /// A file with a FEN or an EPD record on each line, or - for stdin. `moves` and some may follow a FEN
    #[arg(long, value_name = "FILE", conflicts_with_all = ["fen", "moves"])]
    pub fens: Option<PathBuf>,
    /// The mover's rating [default: the player's, or 1500]
    #[arg(long, value_name = "R", value_parser = rating())]
    rating: Option<u16>,
    /// The opponent's rating [default: the mover's]
    #[arg(long, value_name = "R", value_parser = rating())]
    opponent_rating: Option<u16>,
    /// The opponent's time left
    #[arg(long, value_name = "SECONDS")]
    opponent_clock: Option<Clock>,
    /// Whose scale the ratings are on: lichess, chess.com or other [default: the player's usual one, or unknown]
    #[arg(long)]
    site: Option<Site>,
}

pub fn rating() -> RangedI64ValueParser<u16> {
    value_parser!(u16).range(1..=i64::from(Rating::MAX.0))
}

impl PositionOptions {
    /// At least one. A file is read as they are asked for.
    pub fn lines(&self) -> Result<Box<dyn Iterator<Item = Result<Line>> + '_>> {
        let Some(path) = &self.fens else {
            let moves = self.moves.iter().flat_map(|moves| moves.split_whitespace());
            let line = self.fen.clone().unwrap_or_default().then(moves).context("--moves")?;
            return Ok(Box::new([Ok(line)].into_iter()));
        };
        let is_comment = |item: &io::Result<(u64, String)>| item.as_ref().is_ok_and(|(_, text)| text.starts_with('#'));
        let mut items = List::open(path, None)?.filter(move |item| !is_comment(item)).peekable();
        ensure!(items.peek().is_some(), "{} has no position; put a FEN on each line", path.display());
        Ok(Box::new(items.map(move |item| {
            let (number, text) = item?;
            Line::read(&text).with_context(|| format!("{}:{number}", path.display()))
        })))
    }

    pub fn situations(&self, lines: &[Line], player: Option<&FittedPlayer>, timing: Timing) -> Vec<Situation> {
        let rating = self.rating.map(Rating).or(player.map(|player| player.about.rating)).unwrap_or(Rating::TYPICAL);
        let situation = |line: &Line| Situation {
            clock: timing.clock,
            opponent_clock: self.opponent_clock,
            conditions: Conditions { site: self.site, speed: None, time_control: timing.time_control },
            ..line.situation(rating, self.opponent_rating.map_or(rating, Rating))
        };
        lines.iter().map(situation).collect()
    }
}
