//! A model, perhaps as one player, in another program's format.

use std::path::{Path, PathBuf};

use playlike_chess::Situation;
use playlike_chess::shakmaty::Position;
use playlike_core::arrays::NamedArray;
use playlike_core::output::{is_stream, write_output};
use playlike_engine::memory::host_bytes;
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
        tracing::warn!(
            "an export holds a player's embedding, and not their memory of moves; Python's `playlike.decode` adds that"
        );
    }
    if player.about.engine.is_some() {
        tracing::warn!("an export predicts without the engine that this player was fitted with");
    }
    Ok((model.at_every_rating(&player.embedding, player.about.usual), Some(player)))
}

/// The inputs of `model`'s ONNX export.
pub fn encode(model: &ChessModel, situations: &[Situation]) -> Result<Vec<NamedArray>, TrainError> {
    // Every position is padded to the size of the one with the most moves.
    let widest = situations.iter().max_by_key(|each| each.position.legal_moves().len());
    require_memory_for(situations.len(), &model.onnx_inputs(widest.map(std::slice::from_ref).unwrap_or_default())?)?;
    Ok(model.onnx_inputs(situations)?)
}

/// For so many positions' arrays and a copy of them, since running out would end the process.
pub fn require_memory_for(positions: usize, of_one: &[NamedArray]) -> Result<(), TrainError> {
    let bytes = positions as f64 * of_one.iter().map(|array| array.values.bytes().len()).sum::<usize>() as f64;
    // Asking the system takes longer than encoding a few.
    match bytes < 1e8 || !(1.0..2.0 * bytes).contains(&(host_bytes() as f64)) {
        true => Ok(()),
        false => Err(TrainError::TooManyToEncode { positions, gib: bytes / f64::from(1 << 30) }),
    }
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
            model.set_license(Some(model.license()));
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
