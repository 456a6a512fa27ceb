use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use playlike_chess::shakmaty::Position;
use playlike_core::output::write_output;
use playlike_model::as_safetensors;
use playlike_train::export::{encode, playing_as};
use playlike_train::outputs::FileKind;
use serde_json::json;

use super::Output;
use crate::outputs::ForceOption;
use crate::playing::PlayingOptions;
use crate::positions::PositionOptions;

#[derive(Args)]
pub struct Encode {
    #[command(flatten)]
    positions: PositionOptions,
    #[command(flatten)]
    playing: PlayingOptions,
    /// The safetensors file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    force: ForceOption,
}

impl Encode {
    pub fn run(self) -> Result<Output> {
        self.force.check(&self.out, FileKind::OnnxInputs, self.playing.files().chain(&self.positions.fens))?;
        let lines = self.positions.lines()?.collect::<Result<Vec<_>>>()?;
        if let Some(over) = lines.iter().find(|line| line.end().legal_moves().is_empty()) {
            bail!("the game is over in {}; give positions with a legal move", over.fen());
        }
        let (model, player) = playing_as(self.playing.load_network()?, self.playing.player_file.as_deref())?;
        let situations = self.positions.situations(&lines, player.as_ref(), self.playing.model.timing());
        write_output(&self.out, &as_safetensors(&encode(&model, &situations)?)?)?;
        let path = self.out.to_string_lossy();
        Output::new(json!({ "path": path, "positions": lines.len() }), format!("Wrote {path}"))
    }
}
