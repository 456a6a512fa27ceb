//! A model, perhaps as one player, in another program's format.

use std::path::{Path, PathBuf};

use playlike_core::output::{is_stream, write_output};
use playlike_model::{ChessModel, FittedPlayer, Frozen};
use serde_json::{Map, json};

use crate::TrainError;
use crate::models::load_player;
use crate::outputs::FileKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Safetensors,
    Maia2,
    Onnx { wdl: bool },
}

/// `model`, or with a player file, `model` as that player at every rating.
pub fn playing_as(
    model: ChessModel,
    player_file: Option<&Path>,
) -> Result<(ChessModel, Option<FittedPlayer>), TrainError> {
    let Some(path) = player_file else { return Ok((model, None)) };
    let player = load_player(path, &Frozen::new(model.clone(), 0))?;
    if player.memory.is_some() {
        tracing::warn!("an export holds a player's embedding, and not their memory of moves, which only playlike uses");
    }
    if player.about.engine.is_some() {
        tracing::warn!("an export predicts without the engine that this player was fitted with");
    }
    Ok((model.at_every_rating(&player.embedding, player.about.usual), Some(player)))
}

impl Format {
    pub fn kind(self) -> FileKind {
        match self {
            Self::Safetensors => FileKind::EXPORT,
            Self::Maia2 => FileKind::Maia2Checkpoint,
            Self::Onnx { .. } => FileKind::Onnx,
        }
    }

    /// Where the sizes of a `maia2` export go. Nothing lies beside a pipe.
    pub fn yaml_beside(self, out: &Path) -> Option<PathBuf> {
        (self == Self::Maia2 && !is_stream(out)).then(|| match out.extension() {
            Some(ending) if ending == "pt" => out.with_extension("yaml"),
            _ => out.with_added_extension("yaml"),
        })
    }
}

pub fn export(model: ChessModel, player_file: Option<&Path>, format: Format, out: &Path) -> Result<(), TrainError> {
    let mut about = Map::from_iter([("source_checksum".into(), json!(model.checksum()))]);
    let (mut model, player) = playing_as(model, player_file)?;
    if let Some(FittedPlayer { about: player, .. }) = player {
        about.extend([("player".into(), json!(player.name)), ("player_rating".into(), json!(player.rating))]);
    }
    match format {
        Format::Safetensors => {
            model.set_license(&model.license());
            model.provenance.insert("export".into(), about.into());
            model.save_for_torch(out)?;
        }
        Format::Onnx { wdl } => write_output(out, &model.to_onnx(&about, wdl)?)?,
        Format::Maia2 => {
            let (checkpoint, sizes) = model.to_maia2()?;
            write_output(out, &checkpoint)?;
            match format.yaml_beside(out) {
                Some(yaml) => write_output(&yaml, sizes.as_bytes())?,
                None => tracing::info!("the package's YAML for this model is:\n{}", sizes.trim_end()),
            }
        }
    }
    Ok(())
}
