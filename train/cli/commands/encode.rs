use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use playlike_encoding::Rating;
use playlike_encoding::shakmaty::Position;
use playlike_encoding::stored::write_whole;
use playlike_train::export::playing_as;
use serde_json::json;

use super::Output;
use crate::options::require_apart;
use crate::playing::PlayingOptions;
use crate::positions::PositionOptions;

/// A model on Maia-1 takes 28 kB for each legal move.
const MOST_POSITIONS: usize = 256;

#[derive(Args)]
pub struct Encode {
    #[command(flatten)]
    positions: PositionOptions,
    #[command(flatten)]
    playing: PlayingOptions,
    /// The safetensors file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

impl Encode {
    pub fn run(self) -> Result<Output> {
        require_apart(&self.out, self.playing.files().chain(&self.positions.fens))?;
        let lines = self.positions.lines(MOST_POSITIONS)?;
        if let Some(over) = lines.iter().find(|line| line.end().legal_moves().is_empty()) {
            bail!("the game is over in {}; give positions with a legal move", over.fen());
        }
        let (model, player) =
            playing_as(self.playing.model.load()?.into_network()?, self.playing.player_file.as_deref())?;
        let rating = player.map_or(Rating::TYPICAL, |player| player.about.rating);
        write_whole(&self.out, &model.onnx_inputs(&self.positions.situations(&lines, rating))?)?;
        let path = self.out.to_string_lossy();
        Output::new(json!({ "path": path, "positions": lines.len() }), format!("Wrote {path}"))
    }
}
